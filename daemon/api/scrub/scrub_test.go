package scrub

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// random makes the body of a secret, so that none is a literal here.
func random(n int) string {
	const letters = "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789"
	source, text := rand.New(rand.NewPCG(1, uint64(n))), "7a"
	for len(text) < n {
		text += string(letters[source.IntN(len(letters))])
	}
	return text
}

func TestSecretsOfCommonKindsAreRemoved(t *testing.T) {
	// Each is a text with § for the secret, and the secret's length.
	for shape, length := range map[string]int{
		"ghp_§": 36, `ghp\_§`: 36, `"line\ngho_§"`: 36, "github_pat_§": 60, "glpat-§": 20, "xoxb-12-§": 24, "xapp-1-§": 30, "npm_§": 36, "hf_§": 34,
		"pypi-AgE§": 50, "ya29.§": 40, "sk-§": 48, "key%3Dsk-§": 48, "sk-ant-api03-§": 90, "sk-proj-§": 60, "sk_live_§": 24, "whsec_§": 32, "AIza§": 35,
		"SG.§.§": 22, "eyJ§.eyJ§.§": 20, "123456789:AA§": 33, "LS0tLS1CRUdJTi§": 60,
		"AKIA" + strings.Repeat("Q", 16) + ",\n§": 40, "aws_secret_access_key = §": 40, "AccountKey=§==;": 86,
		"https://hooks.slack.com/services/T0/B0/§": 24, "https://x.test/f?a=1&sig=§&b=2": 30, "https://x.test/?access_token=§": 20,
		"postgres://app:§@db/x": 9, "redis://:§@db": 9, "postgres://app:p@§@db/x": 9, "curl -s -u me:§ x": 9, "mysql -u root -p§": 9,
		"postgres://app:a/§@db/x": 9, "https://§@github.com/x": 40, "https://§:x-oauth-basic@github.com/x": 40, "docker login -u me -p §": 9, "redis-cli -a §": 9,
		"ENV API_TOKEN §": 9, "- name: DB_PASSWORD\n  value: §": 9, `{"name": "API_KEY", "value": "§"}`: 9, "password:\n  §\nnext": 9, "private_key: |\r\n  §\r\n": 20,
		"Authorization: Bearer §": 14, `{"Authorization": "Basic §"}`: 20, "use bearer §": 30, "Cookie: a=b; sid=§": 20, "X-Api-Key: §": 12,
		"DB_PASSWORD=§": 4, "PGPASSWORD='two words §'": 6, `{"password": "a\"§"}`: 6, `{\"token\":\"§\"}`: 9, "**Password:** §": 8, "`password`: `§`": 8,
		"the password is §.": 8, "| password | § |": 8, "machine x login y password §": 8, "--password §": 5, "--api-key §": 12, "<password>§</password>": 6,
		`password: str = "§"`: 6, `var apiKey string = "§"`: 6, `token="§`: 12, "DB_PASS=§": 6,
		"clientSecret := \"§\"": 10, "SECRET_KEY_BASE=§": 30, "export STRIPE_KEY=§": 12, ":_authToken=§": 20, "the token is §": 24, "API key: §": 12,
		"-----BEGIN RSA PRIVATE" + " KEY-----\n§\n§\n-----END RSA PRIVATE KEY-----": 64, "> -----BEGIN OPENSSH PRIVATE" + " KEY-----\n> §": 64,
		"-----BEGIN PGP PRIVATE" + " KEY BLOCK-----\r\n\r\n§": 64, "Private-Lines: 1\n§\nPrivate-MAC: 00": 64,
	} {
		secret := random(length)
		got, kinds := New().Counted("Größe İ\nbefore " + strings.ReplaceAll(shape, "§", secret))
		if strings.Contains(got, secret[:4]) || strings.Contains(got, secret[length-4:]) || !strings.HasPrefix(got, "Größe İ\nbefore ") || len(kinds) == 0 {
			t.Errorf("%q became %q", shape, got)
		}
	}
	for _, secret := range []string{"AKIA" + strings.ToUpper(random(16)), "AGE-SECRET-" + "KEY-1" + strings.ToUpper(random(26))} {
		if got := New().Text("a " + secret + " b"); got != "a "+Redacted+" b" {
			t.Errorf("got %q", got)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"The password reset flow needs a token bucket.", "see task-1234567890-risk-assessment-for-the-release", "max_tokens: 4096", "tests pass: 12 of 12",
		"commit 0123456789abcdef0123456789abcdef01234567", "https://example.com:8080/a@b", "git@example.com:team/app.git", "the key: keep it simple",
		"secret:\n  name: app1-settings", "- name: LOG_LEVEL\n  value: debug", "About the token:\nit lasts 30 days", "http://localhost:3000/@scope/pkg",

		"token = lexer.Next()", "token := p.tok2", "max_tokens=100", "MAX_TOKENS=100000000", "password string", "Password string `json:\"password\"`",
		"func login(user, password string) error {", "password: string;", "def f(password: str, token: Optional[str] = None):", "Password: cfg.Password,",
		`password = os.environ["DB_PASSWORD"]`, `password := os.Getenv("DB_PASSWORD")`, "const token = await getToken();", "self.password = password",
		"connect(user=user, password=password)", "apiKey: apiKey,", "token = nextToken", `if password == "" {`, "has_password=true", `token = "("`,
		`print("Password: " + typed + "!")`, `fmt.Errorf("bad password: %w", err)`, `fields("password", "email")`, `["DB_PASSWORD", "DB_HOST"]`,
		`getSecret("db-password-2")`, "case token.STRING:\n\treturn", "secret = sha256.Sum256(data)", "if not password:\n    return None",

		"key=value", "the cache stores key=value pairs", "primary key", "PRIMARY KEY (id)", "primary_key: user_id2", "cache_key=user:12345:profile",
		"sort_key = 'created_at'", "public_key: " + random(40), "key: 0123456789abcdef0123456789abcdef01234567", "monkey=banana123", "bypass=cache12345",
		"DB_PASSWORD_FILE=/run/secrets/db", "TOKEN_URL=https://example.com/oauth2/token", "PASSWORD_MIN_LENGTH=12", "token_type: bearer", "PWD=/home/ana/app2",
		"DB_PASSWORD=$DB_PASSWORD", "password: ${{ secrets.DB }}", "API_KEY=<your key>", "TOKEN=$(cat file)", "password=***", "API_KEY=", "PASSWORD=" + Redacted,
		"--password-stdin < file", "use --password to set it", "--password PASSWORD", "--key server.key", "private_key: ~/.ssh/id_ed25519",

		"internal/auth/token.go:123: undefined", "secrets.go:4512:13", "/etc/passwd: permission denied", "--- PASS: TestUTF8Decode (0.00s)",
		"Fixed the token in 469c5ec", "refresh token: 469c5ec", "password 469c5ec broke it", "mailto:ana2000@example.com", "node:22-alpine@sha256:0123456789abcdef",
		"Password: must be at least 8 characters", "The password is hashed using bcrypt", "the password is wrong", "The passphrase is stored in the vault.",
		"password: the one that we use for staging", "unexpected token 'identifier'", `a row is identified by "name"`, "Bearer authentication/authorization",
		"Refresh the token:\n```go\nt.Refresh(ctx)\n```", "Reset the password:\n```sh\nmake reset\n```", "Set <password> and </b>",
		"| Field | Type |\n|---|---|\n| password | string |", "| Key | Action |\n|---|---|\n| Ctrl+F12 | Quit |", "| User | Password |\n|---|---|\n| ana | n/a |",
		"password = parts[1]", "user, password = pair", "password: form.password2,", "<Input token={token1} />", `credentials = "%s:%s"`, `Token: "#f8f8f2"`,
		"Forgot password: button moved left", "at 12:30@office/room", `Move("HTTPBasicAuthHandler", "urllib2")`, "the --password options differ",
		"| Model | Tokens |\n|---|---|\n| small | 128,000 |",
	} {
		if got := New().Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestCodeAroundASecretStaysCode(t *testing.T) {
	if got := New().Text("set `PASSWORD=" + random(9) + "` first"); got != "set `PASSWORD="+Redacted+"` first" {
		t.Errorf("got %q", got)
	}
}

func TestOverlappingSecretsAreRemovedWholeAndCountedOnce(t *testing.T) {
	a, b, c := random(8), random(9), random(10)
	got, kinds := New(a+b, b+c, "x", "").Counted("x " + a + b + c + " x")
	if got != "x "+Redacted+" x" || !slices.Equal(kinds, []string{"configured secret"}) {
		t.Errorf("got %q, counted as %v", got, kinds)
	}
}

// Only what is between « and » goes.
func TestAValueGoesAndItsSurroundingsStay(t *testing.T) {
	secret := regexp.MustCompile(`«([^»]*)»`)
	for _, marked := range []string{
		"DB_PASSWORD_PRODUCTION=«hunter»", "API_KEY_STAGING=«abcdef»", "GITHUB_TOKEN_CI=«0123456789abcdef0123456789abcdef01234567»",
		`dbPasswordProduction = "«hunter»"`, "db-password-eu: «hunter»", "db.password.prod=«hunter»", `StripeAPIKeyLive: "«abcdefgh»",`,
		`DB\_PASSWORD\_EU=«hunter»`, "SECRET_KEY_2=«s3cr3t»", "PGPASSWORD=«hunter» psql -h db", "DB_PASSWORD=«my_secret_password»", "DB_PASSWORD=«a(b)c.d»",
		"client_secret: «supersecretvalue»", `"HOST=db\nDB_PASSWORD=«hunter»"`, "-Dapp.password=«hunter»", "user: ana, pass: «hunter2», host: db",

		"define('DB_PASSWORD', '«hunter»');", `os.Setenv("API_KEY", "«abcdefgh»")`, `System.setProperty("db.password", "«hunter»");`,
		`headers.set("X-Api-Key", "«abcd1234»")`, `req.Header.Add("Authorization", "Basic «YW5hOng=»")`, `os.getenv("DB_PASSWORD", "«hunter»")`,
		"define(\n  'DB_PASSWORD',\n  '«hunter2»'\n);", `conn.setPassword("«hunter»")`, `r.SetBasicAuth("ana", "«hunter»")`, `get(url, auth=("ana", "«hunter»"))`,
		"set :db_password, '«hunter2»'", `#define API_KEY "«abcdefgh»"`, `'password' => '«hunter»',`, `ENV["DB_PASSWORD"] = "«hunter»"`,
		`const API_KEY: &str = "«abcdefgh»";`, `char password[] = "«hunter»";`, `if password == "«hunter»" {`, `process.env.DB_PASSWORD || "«hunter»"`,
		`password = """«two words»"""`, `$env:DB_PASSWORD = "«hunter»"`, `secret := []byte("«keyboard cat»")`,

		"<db><Password>«two words»</Password></db>", `<add key="DbPassword" value="«hunter»"/>`, `<entry key="password">«hunter»</entry>`,
		"<key>ApiToken</key>\n<string>«abcdefgh»</string>", "variable \"db_password\" {\n  default = \"«hunter»\"\n}", "password: >-\n  «two\n  lines»\nhost: db",
		"--db-password=«hunter» --host db", "--password «hunter» --host db", "--client-secret '«two words»'", "ENV DB_PASSWORD_EU «hunter»",
		"agent-mail config set llm_key «abcd1234»", "gh secret set API_TOKEN --body «abcd1234»", "requirepass «hunter»", "curl -u 'ana:«two words»' x",
		"Authorization: Token «abcd1234»", "-H 'X-Auth-Token: «abcd1234»' x", "PRIVATE-TOKEN: «abcd1234»",

		"CREATE USER a IDENTIFIED BY '«it''s two»';", "identified with mysql_native_password by '«hunter»'", "IDENTIFIED BY «tiger»;",
		"ALTER ROLE a WITH PASSWORD '«hunter»';", "create user a with encrypted password '«hunter»'", "SET PASSWORD FOR 'a'@'b' = '«hunter»';",
		"https://x.test/v1?key=«abcd1234»&q=1", "https://x.test/?a=1&api_key=«abcdef»#top", "[a](https://x.test/?password=«hunter»)",
		"app:«hunter»@tcp(db:3306)/main", "DSN=app:«p@ss»@db:5432/main", "app:«hunter2»@db.internal", "host=db password=«hunter» dbname=main",
		"Server=db;Password=«hunter»;Database=main", "sqlplus scott/«tiger»@db",

		"Password:\n```\n«hunter»\n```\nnext", "**Password:**\n\n```text\n«correct horse battery staple»\n```", "Here is the API key:\n~~~\n«abcd1234efgh»\n~~~",
		"## Password\n\n```\n«hunter2»\n```", "Password:\n«hunter»\n\nnext", "Password for staging: «hunter»", "Password (prod): «hunter»",
		"| User | Password | Host |\n|---|:-:|---|\n| ana | `«hunter»` | db |\n| raj | «two words» | db |\n\na | b", "user | API key\n--- | ---\nana | «abcdefgh»",
		"+---+---+\n| user | password |\n+---+---+\n| ana | «hunter» |\n+---+---+", "| Name | Value |\n|-|-|\n| DB_PASSWORD | «hunter» |\n| HOST | db |",
		"user,password,host\nana,«hunter»,db\nraj,\"«a,b»\",db",

		"passphrase: «correct horse battery staple»\nnext", "password: «correct horse battery staple» # old", "PASSPHRASE=«correct horse battery staple»",
		"The passphrase is «correct horse battery staple». Keep it.", "Use password: «hunter2» to sign in", "Seed phrase: «the quick brown fox and the dog»",
		"the password was changed to «hunter2» today", `the password is "«two words»"`, "password = «Tr0ub4dor 3 horses»", `password="«cut sho»`,
		"PASSWORD=«correct horse»", "my password is: «hunter»", "the passphrase is «correct-horse-battery»", "The password for the staging db is «hunter2»",
		"> Password:\n> ```\n> «hunter2»\n> ```", "passwords:\n  - «hunter2\n  - hunter3»\nhost: db", "DB_PASSWORD_READONLY_USER=«hunter2»",
		"OPENAI_KEY=«abcdefghijkl»", "apiKeyStaging: «abcDefGhiJkl»", "SECRET_KEY=«a!b;c,d'efgh»", `("api_key", "«abcd1234efgh»")`, "root:«hunter»@localhost",
	} {
		text, want := secret.ReplaceAllString(marked, "$1"), secret.ReplaceAllString(marked, Redacted)
		if got := New().Text(text); got != want {
			t.Errorf("%q became %q", marked, got)
		}
	}
}

func TestALongSecretGoesWhole(t *testing.T) {
	for _, shape := range []string{"API_TOKEN=§", `"password": "§"`, "the token is §", "Password:\n```\n§\n```", "<secret>§</secret>", "Authorization: Basic §"} {
		if got, want := New().Text(strings.ReplaceAll(shape, "§", random(5*window))), strings.ReplaceAll(shape, "§", Redacted); got != want {
			t.Errorf("%q became %q", shape, got)
		}
	}
}

var fragments = []string{
	"password", "API_KEY", "token", "passphrase", "key", "--secret", "=", ":", ": ", " ", " is ", "\n", "\n  ", "\r\n", `"`, "'", `\`, "`", "```", "|", "|-|\n",
	",", "(", ")", "<", ">", "</", "@", "?", "&", ".", "x", "é", "hunter2", "value", "Bearer ", "://", "curl ", "mysql ", "docker login ", "redis-cli -a x ",
}

func TestAnyTextKeepsWhatIsAroundIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 12).Draw(t, "fragments"), "")
		if got := New().Text("first\n" + text); !strings.HasPrefix(got, "first\n") || !strings.Contains(got, Redacted) && got != "first\n"+text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
