package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"agentmail/configs"
	"agentmail/daemon/api"
)

const (
	// remotePatience is how long a daemon elsewhere may stay silent. With no way
	// around it, a caller in a hurry gains nothing by less.
	remotePatience = 5 * time.Second
	// slowestLink, in bytes a second, earns a large request more time.
	slowestLink = 256 << 10
	// readingTime is for an answer that has begun.
	readingTime = time.Minute
	// retryFor outlasts a restart of the daemon. A waiter adds its wait.
	retryFor     = 3 * time.Second
	firstRetry   = 25 * time.Millisecond
	slowestRetry = 500 * time.Millisecond
)

var errSilent = errors.New("it stayed silent")

// transport is used without an [http.Client], which would follow redirects.
var transport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{Proxy: proxyFor, IdleConnTimeout: 30 * time.Second}
})

// proxyFor allows a proxy only where it cannot read the token.
func proxyFor(r *http.Request) (*url.URL, error) {
	if r.URL.Scheme != "https" {
		return nil, nil
	}
	return http.ProxyFromEnvironment(r)
}

// A remote is a daemon that is reached over HTTP.
type remote struct {
	url string
	// token is empty if there is none, and otherwise came from tokenSource.
	token, tokenSource string
	// hurried has a hook try twice at most, and not sit out its deadline at
	// every tool call while the daemon is down.
	hurried bool
}

// An outage is a failure that trying again may cure.
type outage struct {
	cause error
	// unsent is true if the request cannot have arrived.
	unsent bool
}

func (o *outage) Error() string { return o.cause.Error() }

// Do sends the same request until it is answered, so a mutation keeps its id and happens once.
func (r remote) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	if strings.ContainsFunc(r.token, unicode.IsControl) {
		return nil, api.Errorf(api.BadConfig, "the token in %s holds a control character; %s", r.tokenSource, setToken)
	}
	start, wait := time.Now(), req.Wait
	var firstFailure time.Time
	var inDoubt bool
	for pause := firstRetry; ; pause = min(2*pause, slowestRetry) {
		result, err := r.exchange(ctx, req)
		out, passing := errors.AsType[*outage](err)
		if !passing {
			return result, err
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		again := !firstFailure.IsZero()
		if !again {
			firstFailure = time.Now()
		}
		inDoubt = inDoubt || (req.ID != "" && !out.unsent)
		if time.Since(firstFailure) > retryFor+wait || (r.hurried && (again || errors.Is(out.cause, errSilent))) {
			return nil, r.unreachable(out.cause, inDoubt)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		req.Wait = max(0, wait-time.Since(start))
	}
}

func (r remote) exchange(ctx context.Context, req api.Request) (json.RawMessage, error) {
	pieces, size, err := req.Encode()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(remotePatience+req.Wait+time.Duration(size/slowestLink)*time.Second, func() { cancel(errSilent) })
	defer silence.Stop()

	post, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/api/v1/call", nil)
	if err != nil {
		return nil, err
	}
	post.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(new(net.Buffers(slices.Clone(pieces)))), nil }
	post.Body, _ = post.GetBody() // it cannot fail
	post.ContentLength = int64(size)
	post.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		post.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := transport().RoundTrip(post)
	if err != nil {
		return nil, r.failedToAsk(err)
	}
	defer response.Body.Close()
	silence.Reset(readingTime)
	answer, err := io.ReadAll(io.LimitReader(response.Body, api.MaxRequest))
	if err != nil {
		return nil, &outage{cause: err}
	}
	return r.interpret(response.StatusCode, answer)
}

func (r remote) failedToAsk(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return api.Errorf(api.BadConfig, "the certificate of %s is not trusted (%v); correct %s, or add its authority to this machine's", r.url,
			untrusted.Err, configs.URLVariable)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return api.Errorf(api.BadConfig, "%s does not speak TLS; start %s with http://, or put a proxy that does before the daemon", r.url, configs.URLVariable)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && (failed.Op == "dial" || failed.Op == "proxyconnect") {
		return &outage{cause: err, unsent: true}
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("it hung up")
	}
	return &outage{cause: err}
}

const setToken = "set " + configs.TokenVariable + " to what 'agent-mail token' prints on the daemon's machine"

// interpret quotes nothing that is not the daemon's, since it may echo our headers.
func (r remote) interpret(status int, answer []byte) (json.RawMessage, error) {
	var said struct {
		Result     json.RawMessage `json:"result"`
		Message    string          `json:"error"`
		Code       api.Code        `json:"code"`
		RetryAfter int             `json:"retryAfterSeconds"`
	}
	decoded := json.Unmarshal(answer, &said) == nil
	// The daemon says only this much of a route that it does not have.
	failure := decoded && status >= http.StatusBadRequest && said.Code != "" && said.Message != "" && said.Message != "not found"
	switch {
	case decoded && status == http.StatusOK && said.Result != nil:
		return said.Result, nil
	case status == http.StatusUnauthorized && r.token == "":
		return nil, api.Errorf(api.Unauthorized, "the daemon at %s wants a token; %s", r.url, setToken)
	case status == http.StatusUnauthorized:
		return nil, api.Errorf(api.Unauthorized, "the daemon at %s refuses the token in %s; %s", r.url, r.tokenSource, setToken)
	case failure && said.Code == api.VersionSkew:
		return nil, api.Errorf(api.VersionSkew, "the daemon at %s is too old for this request; upgrade agent-mail there, and restart it", r.url)
	case failure:
		return nil, &api.Error{Code: said.Code, Message: said.Message, RetryAfterSeconds: said.RetryAfter}
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		return nil, &outage{cause: fmt.Errorf("a proxy said %d %s", status, http.StatusText(status))}
	case status == http.StatusRequestEntityTooLarge:
		return nil, api.Errorf(api.LimitExceeded, "a proxy at %s refuses a request this large; send less, or raise its limit", r.url)
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return nil, api.Errorf(api.BadConfig,
			"%s redirects, and the token is sent nowhere else; set %s to the daemon's own address", r.url, configs.URLVariable)
	}
	return nil, api.Errorf(api.BadConfig,
		"%s does not answer as an agent-mail daemon does (status %d); correct %s, or upgrade agent-mail there", r.url, status, configs.URLVariable)
}

func (r remote) unreachable(cause error, inDoubt bool) error {
	why, doubt := cause.Error(), ""
	if r.token != "" {
		why = strings.ReplaceAll(why, r.token, "(hidden)") // a garbled answer is quoted
	}
	if inDoubt {
		doubt = ", so this may or may not have been done"
	}
	return api.Errorf(api.StoreUnavailable, "no answer from the daemon at %s (%s)%s; check %s, and run 'agent-mail status' on the daemon's machine",
		r.url, why, doubt, configs.URLVariable)
}
