package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentmail/cmd/internal/sandbox"
)

// serveArgument makes this program the NATS server, which has a process of its own as a user's does.
const serveArgument = "serve-nats"

// serveNATS prints its URL, and runs until its input is closed.
func serveNATS(dir, synced string) error {
	s, err := natsserver.NewServer(
		&natsserver.Options{Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: dir, SyncAlways: synced == "true", NoSigs: true})
	if err != nil {
		return err
	}
	defer s.Shutdown()
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("the NATS server did not start")
	}
	fmt.Println(s.ClientURL())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

type natsServer struct {
	url     string
	clients []*nats.Conn
	end     func()
}

func startNATS(ctx context.Context, home *sandbox.Home, synced bool) (*natsServer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := home.Command(ctx, home.Dir, self, serveArgument, home.Path(fmt.Sprint("nats-", synced)), strconv.FormatBool(synced))
	cmd.Stderr = os.Stderr
	input, errInput := cmd.StdinPipe()
	output, errOutput := cmd.StdoutPipe()
	if err := errors.Join(errInput, errOutput); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	url, err := bufio.NewReader(output).ReadString('\n')
	return &natsServer{url: strings.TrimSpace(url), end: func() { _, _ = input.Close(), cmd.Wait() }}, err
}

func (s *natsServer) stop() {
	for _, client := range s.clients {
		client.Close()
	}
	s.end()
}

func (s *natsServer) connect() (jetstream.JetStream, error) {
	conn, err := nats.Connect(s.url)
	if err != nil {
		return nil, err
	}
	s.clients = append(s.clients, conn)
	return jetstream.New(conn)
}

// publishAndConsume is the baseline: a stream on disk and a durable consumer, both with the defaults.
func (s *natsServer) publishAndConsume(ctx context.Context, body []byte) (*measure, error) {
	publisher, errPublisher := s.connect()
	subscriber, errSubscriber := s.connect()
	if err := errors.Join(errPublisher, errSubscriber); err != nil {
		return nil, err
	}
	if _, err := publisher.CreateStream(ctx, jetstream.StreamConfig{Name: "bare"}); err != nil {
		return nil, err
	}
	consumer, err := subscriber.CreateConsumer(ctx, "bare", jetstream.ConsumerConfig{Durable: "bare"})
	if err != nil {
		return nil, err
	}
	incoming, err := consumer.Messages()
	return &measure{name: "a bare publish and consume", once: func() error {
		if _, err := publisher.Publish(ctx, "bare", body); err != nil {
			return err
		}
		msg, err := incoming.Next()
		if err != nil {
			return err
		}
		return msg.Ack()
	}}, err
}
