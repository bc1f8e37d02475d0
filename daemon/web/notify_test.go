package web_test

import (
	"net/http"
	"testing"

	"agentmail/configs"
)

func TestASlipInNotifyDoesNotBroadcast(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	notify := func(status int, more string, parts ...string) {
		t.Helper()
		s.want(status, "POST /notify", `{"project":"/src/app","message":"hello",`+more+`}`, nil, parts...)
	}
	for _, blank := range []string{`""`, `" "`, `null`} {
		notify(http.StatusBadRequest, `"to":`+blank, "to is empty", "broadcast")
		notify(http.StatusBadRequest, `"meta":{"toSession":`+blank+`}`, "meta.toSession is empty")
		notify(http.StatusBadRequest, `"replyTo":`+blank)
	}
	for _, slip := range []string{`"session":"bob"`, `"toSession":"bob"`, `"cc":["bob"]`, `"reply_to":1`} {
		notify(http.StatusBadRequest, slip, "there is no argument")
	}
	notify(http.StatusOK, `"origin":{"kind":"automation"},"Subject":"","threadId":null`, `"id":"1"`)
	notify(http.StatusOK, `"to":"broadcast","replyTo":null,"meta":{"toSession":""},"colour":"red"`)
	notify(http.StatusOK, `"to":"","replyTo":1`)
}
