package nats

import (
	"errors"
	"net/http"
	"strings"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// JetStream's error codes, most of which the client library does not name.
const (
	codeAccountFull      jetstream.ErrorCode = 10002
	codeNoPeers          jetstream.ErrorCode = 10005
	codeUnavailable      jetstream.ErrorCode = 10008
	codeNotLeader        jetstream.ErrorCode = 10009
	codeServerFull       jetstream.ErrorCode = 10023
	codeConsumerLimit    jetstream.ErrorCode = 10026
	codeStreamLimit      jetstream.ErrorCode = 10027
	codeNoMemory         jetstream.ErrorCode = 10028
	codeNoStorage        jetstream.ErrorCode = 10047
	codeMessageTooLarge  jetstream.ErrorCode = 10054
	codeSubjectsOverlap  jetstream.ErrorCode = 10065
	codeNotClustered     jetstream.ErrorCode = 10074
	codeStoreFailed      jetstream.ErrorCode = 10077
	codeSealed           jetstream.ErrorCode = 10109
	codeSizeRequired     jetstream.ErrorCode = 10113
	codeOffline          jetstream.ErrorCode = 10118
	codeNoTier           jetstream.ErrorCode = 10120
	codeStreamTooLarge   jetstream.ErrorCode = 10122
	codeKeyBusy          jetstream.ErrorCode = 10163
	codeKeyChanged       jetstream.ErrorCode = 10164
	codeTooManyRequests  jetstream.ErrorCode = 10167
	codeOfflineForReason jetstream.ErrorCode = 10194
)

// A refusal is JetStream's no. The zero value is none.
type refusal struct{ jetstream.APIError }

// refusalIn knows both of the library's types, since its watchers use the older.
func refusalIn(err error) refusal {
	if e, ok := errors.AsType[*jetstream.APIError](err); ok && e != nil {
		return refusal{*e}
	}
	if e, ok := errors.AsType[*natsgo.APIError](err); ok && e != nil {
		return refusal{jetstream.APIError{Code: e.Code, ErrorCode: jetstream.ErrorCode(e.ErrorCode), Description: e.Description}}
	}
	return refusal{}
}

// isRefusal reports whether the server is there, with our streams, and has said no.
func isRefusal(err error) bool {
	r := refusalIn(err)
	return r.Code != 0 && r.Code != http.StatusNotFound && !r.isOutage()
}

// isOutage reports whether the cluster could not decide, so that a write may yet have happened.
func (r refusal) isOutage() bool {
	return r.ErrorCode == codeUnavailable || r.ErrorCode == codeNotLeader || r.ErrorCode == codeOffline || r.ErrorCode == codeOfflineForReason
}

// isForRoom reports whether something smaller might have been taken.
func (r refusal) isForRoom() bool {
	switch r.ErrorCode {
	case codeAccountFull, codeServerFull, codeNoMemory, codeNoStorage, codeMessageTooLarge, codeStreamTooLarge:
		return true
	case codeNoPeers:
		return strings.Contains(r.Description, "insufficient storage")
	case codeStoreFailed:
		return strings.HasPrefix(r.Description, "maximum ")
	}
	return false
}

const noLeader, awaitLeader = "has no leader for our streams", "wait for its election, or start enough nodes for a majority"

// words are what follows the server's name, and the way out.
func (r refusal) words() (cause, wayOut string) {
	const orFetch = ", or start the machines that have mail waiting"
	switch r.ErrorCode {
	case jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount:
		return "has no JetStream for us", "start it with -js, or enable JetStream for this account"
	case codeAccountFull:
		return "refuses to store more for this account", "raise the account's max_file" + orFetch
	case codeServerFull:
		return "is out of room", "raise its max_file_store or free its disk" + orFetch
	case codeNoStorage:
		return "cannot set aside room for our streams", "raise the account's max_file or the server's max_file_store, or delete other streams"
	case codeNoMemory:
		return "has no memory left for streams", "raise the account's max_mem or the server's max_memory_store"
	case codeStoreFailed:
		if r.isForRoom() {
			return "refuses to store more in one of our streams", "raise that stream's limit with 'nats stream edit'" + orFetch
		}
		return "cannot write to its store", "check its disk, and see its log"
	case codeMessageTooLarge:
		return "takes only smaller messages", "raise max_msg_size on our streams and buckets"
	case codeStreamLimit:
		return "allows this account no more streams", "raise the account's max_streams to leave room for our four"
	case codeConsumerLimit:
		return "allows no more consumers", "raise max_consumers to three for each machine, or unlink the machines that are gone"
	case codeSizeRequired:
		return "requires a size for every stream", "set max_bytes on our streams and buckets with 'nats stream edit'"
	case codeStreamTooLarge:
		return "allows only smaller streams", "raise the account's disk_max_stream_bytes"
	case codeNoTier:
		return "gives this account no storage with that many replicas", "give the account JetStream limits for the tier R3"
	case codeSubjectsOverlap:
		return "says that another stream takes our subjects", "narrow that stream's subjects, or give agent-mail its own account"
	case codeSealed:
		return "says that one of our streams is sealed", "delete that stream, and run 'agent-mail restart' to make it again"
	case codeNoPeers:
		return "has too few nodes that can hold our streams", "run three nodes with JetStream and room to spare"
	case codeUnavailable, codeNotLeader:
		return noLeader, awaitLeader
	case codeOffline, codeOfflineForReason:
		return "has one of our streams offline", "start the nodes that hold it"
	case codeTooManyRequests:
		return "is overloaded", "wait, or raise its max_buffered_msgs and max_buffered_size"
	case jetstream.JSErrCodeStreamNotFound, jetstream.JSErrCodeConsumerNotFound:
		return "has lost a stream or queue of ours", "try again, since each new connection makes what is missing"
	}
	return "refuses a request", "see its log, and undo any change to the settings of our streams"
}
