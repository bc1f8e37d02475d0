// The address: #/VIEW/ID?project=KEY&q=WORDS, or with product=KEY in place of the project.
// An agent's ID may be its name, with near=KEY for the project to look in first.

export function route() {
  const [path, query] = location.hash.startsWith("#/") ? location.hash.slice(2).split("?") : [""];
  const [view, id = ""] = path.split("/");
  const params = new URLSearchParams(query);
  const project = params.get("project") ?? "";
  const product = project ? "" : (params.get("product") ?? "");
  return {
    view: view || (location.pathname === "/mail" ? "mail" : "overview"),
    id,
    project,
    product,
    scope: scopeOf({ project, product }),
    q: params.get("q") ?? "",
    near: params.get("near") ?? "",
  };
}

const queryOf = (fields) => String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));

/** A scope is a project or a product as one string, which is empty for everything. */
export const scopeOf = ({ project, product }) => queryOf({ project, product });

/** The address of a view, or of one item in it. It stays in the chosen scope unless told otherwise. */
export function link(view, id = "", { scope = route().scope, q = "", near = "" } = {}) {
  const query = [scope, queryOf({ q, near })].filter(Boolean).join("&");
  return `#/${view}${id && `/${id}`}${query && `?${query}`}`;
}

export function go(address) {
  location.hash = address;
}
