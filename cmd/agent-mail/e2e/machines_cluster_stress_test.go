//go:build stress

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A natsCluster's nodes are called n0, n1 and so on.
type natsCluster []*natsServer

var ourStreams = []string{mailStream, bulkStream, "KV_" + machinesBucket, "KV_" + claimsBucket}

func newNATSCluster(t *testing.T, size int, config string) (c natsCluster) {
	t.Helper()
	var routes []string
	for range size {
		routes = append(routes, "nats://127.0.0.1:"+unusedPort(t))
	}
	for i, route := range routes {
		c = append(c, newNATSServer(t, withJetStream+config+fmt.Sprintf("server_name: n%d\ncluster { name: c, listen: %q, routes: [\"%s\"] }\n",
			i, strings.TrimPrefix(route, "nats://"), strings.Join(routes, `","`))))
	}
	js := c[0].connect()
	eventuallyAnswers(t, "every node takes streams", func(ctx context.Context) bool {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "probe", Replicas: size, MaxBytes: 1024})
		return err == nil
	})
	check(t, js.DeleteStream(t.Context(), "probe"))
	return c
}

// eventuallyAnswers keeps each try short, since a cluster with no leader may not answer at all.
func eventuallyAnswers(t *testing.T, what string, holds func(context.Context) bool) {
	t.Helper()
	eventually(t, what, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		return holds(ctx)
	})
}

// awaitReplicas waits until our streams, and the machines' queues, are up to date on three nodes.
func (c natsCluster) awaitReplicas(machines ...*machine) {
	t, js := c[0].t, c[0].connect()
	t.Helper()
	onThree := func(info *jetstream.ClusterInfo) bool {
		return info != nil && info.Leader != "" && len(info.Replicas) == 2 && info.Replicas[0].Current && info.Replicas[1].Current
	}
	for _, name := range ourStreams {
		eventuallyAnswers(t, name+" is on three nodes", func(ctx context.Context) bool {
			stream, err := js.Stream(ctx, name)
			return err == nil && onThree(stream.CachedInfo().Cluster)
		})
	}
	for _, m := range machines {
		eventuallyAnswers(t, "the queue of "+m.name+" is on three nodes", func(ctx context.Context) bool {
			queue, err := js.Consumer(ctx, mailStream, m.name)
			return err == nil && onThree(queue.CachedInfo().Cluster)
		})
	}
}

// onceLinked repeats a command for as long as it fails for want of the link.
func (m *machine) onceLinked(args ...string) (r result) {
	m.t.Helper()
	eventually(m.t, fmt.Sprintf("%q has the link", args), func() bool {
		r = m.try(args...)
		return !strings.Contains(r.errs, "needs the link")
	})
	return r
}

// loseEachNode kills the nodes in turn. Both machines were given only the first one's address.
func (c natsCluster) loseEachNode(laptop, devbox *machine) {
	t := laptop.t
	var bodies, numbers []string
	send := func(body string) {
		laptop.sendTo("alice", "bob", body)
		bodies = append(bodies, body)
	}
	takeNumbers := func() {
		for m, agent := range map[*machine]string{laptop: "alice", devbox: "bob"} {
			installWrite(m.user, installTree{"app/lab-notebook/experiments/": ""})
			r := m.onceLinked("claim-experiment", "--as", agent)
			numbers = append(numbers, submatch(t, `(EXP-\d+)`, r.out+r.errs))
		}
	}
	for i, node := range c {
		c.awaitReplicas(laptop, devbox)
		key := fmt.Sprint("before", i)
		wantSame(t, "taking a lease", laptop.onceLinked(acquireTask("alice", key)...).errs, "")
		takeNumbers()
		// Some mail is only at the server, and the daemon that fetches it starts with the node gone.
		devbox.killDaemon()
		send(fmt.Sprint("waiting ", i))
		laptop.awaitShown("0 messages queued here, 1 at the server", "machines")
		send(fmt.Sprint("under way ", i))
		node.stop(syscall.SIGKILL)
		lost := time.Now()
		send(fmt.Sprint("after ", i))
		devbox.startDaemon()

		wantFailure(t, devbox.onceLinked(acquireTask("bob", key)...), "alice@laptop")
		takeNumbers()
		laptop.awaitNoBacklog()
		devbox.wantMail("bob", bodies...)
		t.Logf("all worked again %v after n%d was lost", time.Since(lost).Round(time.Second), i)
		node.start()
	}
	slices.Sort(numbers)
	wantSame(t, fmt.Sprint("different numbers among ", numbers), len(slices.Compact(slices.Clone(numbers))), len(numbers))
	laptop.wantMail("alice")
	laptop.wantSoundStore()
	devbox.wantSoundStore()
}

func (c natsCluster) laptopAndDevbox() (laptop, devbox *machine) {
	laptop, devbox = c[0].linked("laptop", "alice"), c[0].linked("devbox", "bob")
	laptop.awaitAgents("bob@devbox")
	devbox.awaitAgents("alice@laptop")
	return laptop, devbox
}

func TestStressClusterOutlivesAnyNode(t *testing.T) {
	t.Parallel()
	c := newNATSCluster(t, 3, withAccount("max_bytes_required: true, max_file: 64MB"))
	c.loseEachNode(c.laptopAndDevbox())
}

// makeUnreplicated makes what a release that knew no replicas left behind, with a parcel that waits for a third machine.
func (c natsCluster) makeUnreplicated() {
	t, js := c[0].t, c[0].connect()
	for _, config := range []jetstream.StreamConfig{
		{Name: mailStream, Subjects: []string{"agent-mail.*.*"}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew},
		{Name: bulkStream, Subjects: []string{"agent-mail-bulk.*.*"}, Discard: jetstream.DiscardNew},
	} {
		_, err := js.CreateStream(t.Context(), config)
		check(t, err)
	}
	for _, name := range []string{machinesBucket, claimsBucket} {
		_, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: name})
		check(t, err)
	}
	for _, name := range []string{"laptop", "devbox"} {
		_, err := js.CreateOrUpdateConsumer(t.Context(), mailStream, jetstream.ConsumerConfig{
			Durable: name, FilterSubject: "agent-mail." + name + ".*", AckPolicy: jetstream.AckExplicitPolicy, AckWait: 5 * time.Second, MaxAckPending: 1,
		})
		check(t, err)
	}
	_, err := js.Publish(t.Context(), "agent-mail.asleep.laptop", []byte("old"))
	check(t, err)
}

func TestStressClusterReplicatesWhatAnEarlierReleaseMade(t *testing.T) {
	t.Parallel()
	c := newNATSCluster(t, 3, "")
	c.makeUnreplicated()
	c.loseEachNode(c.laptopAndDevbox())
	js := c[0].connect()
	eventuallyAnswers(t, "the old parcel is still there", func(ctx context.Context) bool {
		stream, err := js.Stream(ctx, mailStream)
		if err == nil {
			_, err = stream.GetLastMsgForSubject(ctx, "agent-mail.asleep.laptop")
		}
		return err == nil
	})
}

func TestStressClusterWorksWithOneReplicaWhereItCanHaveNoMore(t *testing.T) {
	t.Parallel()
	const mayNotUpdate = `authorization { users: [{user: u, password: p, permissions: {publish: {deny: "$JS.API.STREAM.UPDATE.>"}}}] }` + "\nno_auth_user: u\n"
	for want, start := range map[string]func(*testing.T) natsCluster{
		"too few": func(t *testing.T) natsCluster { return newNATSCluster(t, 2, "") },
		"does not allow this": func(t *testing.T) natsCluster {
			c := newNATSCluster(t, 3, mayNotUpdate)
			c.makeUnreplicated()
			return c
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			laptop, devbox := start(t).laptopAndDevbox()
			wantIn(t, laptop.tryLink().errs, "one replica", want)
			laptop.awaitShown("one replica", "logs")
			laptop.sendTo("alice", "bob", "hello")
			devbox.awaitMail("bob", "hello")
			wantNotIn(t, laptop.run("machines"), "problem")
		})
	}
}

func TestStressClusterHasOneWinnerAcrossItsNodes(t *testing.T) {
	t.Parallel()
	var racers []racer
	for i, node := range newNATSCluster(t, 3, "") {
		home, name := node.linked(fmt.Sprint("machine", i)), fmt.Sprint("racer", i)
		installWrite(home.user, installTree{"app/lab-notebook/experiments/": ""})
		session := home.with("AGENT_SESSION_ID=session-" + name)
		racers = append(racers, racer{session.mcpProcess(), home, name})
		session.run("agents", "register", "--id", name)
	}
	for _, r := range racers {
		for _, other := range racers {
			r.home.awaitAgents(other.nameOn(r.home))
		}
	}
	var numbers []string
	for range 20 {
		// A key that has been written before is compared differently from a new one.
		winner, id := raceForLease(t, racers, "again")
		wantSame(t, "the release", winner.call("release_work", `{"work_id":`+id+`}`).errs, "")
		for _, r := range racers {
			r.home.awaitGone("task:again", "work", "list")
		}
		for _, r := range race(racers, "claim_experiment", `{}`) {
			numbers = append(numbers, submatch(t, `\A(EXP-\d+) claimed`, r.out+r.errs))
		}
	}
	slices.Sort(numbers)
	wantSame(t, fmt.Sprint("different numbers among ", numbers), len(slices.Compact(numbers)), 20*len(racers))
}
