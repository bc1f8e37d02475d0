package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// httpCall makes a call such as "GET http://…", with a token if one is given.
func httpCall(t *testing.T, call, token, body string) (int, string) {
	t.Helper()
	method, url, _ := strings.Cut(call, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check(t, err)
	if req.Close = true; token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(req)
	check(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(answer)
}

func TestHTTPReachesTheSameStore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	token := u.run("token")
	u.run("start")
	u.run("agents", "register", "--id", "ana")
	site := u.site()
	wantIn(t, u.run("status"), "port: "+site[strings.LastIndex(site, ":")+1:], "dashboard: off", "slack echo: unconfigured")
	wantHTTP(t, 200, "GET "+site+"/health", "", "", `"ok":true,"status":"healthy"`, `"slack":"unconfigured"`)

	check(t, os.Mkdir(u.Path("lib"), 0o700))
	for _, project := range []string{u.cwd + "/", "~/lib"} {
		wantHTTP(t, 200, "POST "+site+"/notify", "", fmt.Sprintf(`{"project":%q,"message":"built","from":"ci"}`, project), "spooled")
	}
	wantHTTP(t, 404, "POST "+site+"/notify", "", `{"project":"tmp","message":"relative to nothing"}`)
	wantIn(t, u.run("inbox", "--as", "ana"), "from ci (unverified): built")
	state := wantHTTP(t, 200, "GET "+site+"/api/v1/state", token, "")
	for _, field := range []string{"totals", "messages", "presence.#.displayName", "routes"} {
		wantSame(t, field, gjson.Get(u.run("state"), field).Raw, gjson.Get(state, field).Raw)
	}
	wantSame(t, "one project's", gjson.Get(u.run("state", "--project", "lib", "--no-sync"), "totals.messages").Int(), 1)

	rotated := u.run("token", "--rotate")
	wantHTTP(t, 401, "GET "+site+"/registry", token, "", "that token is wrong")
	wantHTTP(t, 200, "GET "+site+"/registry", rotated, "", `"name":"ana"`)
	u.run("config", "set", "http_token", "my own")
	wantHTTP(t, 200, "GET "+site+"/registry", u.run("token"), "")
	wantIn(t, u.try("token", "--rotate").errs, "your own")
	wantNotIn(t, u.run("logs")+u.run("config")+u.run("status", "--json"), token, rotated, "my own")
}

func TestI6ATakenPortLeavesTheDaemonRunning(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	u := newUser(t).with(fmt.Sprint("AGENT_MAIL_PORT=", taken.Addr().(*net.TCPAddr).Port))
	u.run("start")
	wantIn(t, u.run("status"), "daemon: running", "without HTTP: "+taken.Addr().String()+" is taken")
	wantIn(t, u.try("doctor").out, "is taken by another program")
	wantSame(t, "notify", u.run("notify", "--message", "hi"), "spooled 1 via daemon")
	check(t, taken.Close())
	u.run("graceful")
	wantSame(t, "once it is free", u.site(), "http://"+taken.Addr().String())
}

func TestI8HealthFailsWithTheStore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	site, database := u.site(), u.locations().Database
	check(t, os.Rename(database, database+".old"))
	check(t, os.Mkdir(database, 0o700))
	wantHTTP(t, 503, "GET "+site+"/health", "", "", `"ok":false,"status":"unhealthy"`)
	wantHTTP(t, 503, "POST "+site+"/notify", "", fmt.Sprintf(`{"project":%q,"message":"lost?"}`, u.cwd), "STORE_UNAVAILABLE")
}

func TestTheDashboardCommandSignsABrowserIn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	check(t, os.WriteFile(u.Path("browser"), []byte("#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n"), 0o700))
	u = u.with("BROWSER=" + u.Path("browser"))
	signIn := func(line string) {
		t.Helper()
		site, code, _ := strings.Cut(strings.Fields(line)[3], "/#signin=")
		eventually(t, "the browser has the link", func() bool {
			opened, _ := os.ReadFile(u.Path("opened"))
			return string(opened) == site+"/#signin="+code+"\n"
		})
		key := gjson.Get(wantHTTP(t, 200, "POST "+site+"/api/dashboard/signin", "", `{"secret":"`+code+`"}`), "key").Str
		wantHTTP(t, 200, "POST "+site+"/api/dashboard/watch.overview", key, "{}", "hello")
	}
	u.run("send", "hello")
	wantIn(t, u.try("dashboard").errs, "the dashboard is off; add --open")

	alone := u.Command(t.Context(), u.cwd, binary, "dashboard", "--open")
	out, err := alone.StdoutPipe()
	check(t, err)
	check(t, alone.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	signIn(line)
	check(t, alone.Process.Signal(syscall.SIGINT))
	check(t, alone.Wait())

	u.run("start")
	wantHTTP(t, 404, "GET "+u.site()+"/mail", "", "", "agent-mail dashboard --open")
	line = u.run("dashboard", "--open")
	wantIn(t, line, "agent-mail dashboard → "+u.site(), " (persistent daemon)")
	signIn(line)
}

func TestAnOpenedDashboardStaysThePersonsAndCanBeClosed(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("BROWSER=true")
	u.run("start")
	wantSame(t, "in a session", u.with("AGENT_SESSION_ID=s1").run("dashboard", "--open"), "agent-mail dashboard → "+u.site()+"/ (persistent daemon)")
	u.run("graceful")
	wantHTTP(t, 200, "GET "+u.site()+"/mail", "", "")
	u.run("config", "set", "dashboard", "false")
	wantHTTP(t, 404, "GET "+u.site()+"/mail", "", "")

	check(t, os.WriteFile(u.locations().Token(), nil, 0o600))
	wantIn(t, u.try("doctor").out, "cannot read the token", "token --rotate")
}
