// Command service is an HTTP JSON service that stores vectors under string keys, for many tenants,
// and searches them by cosine similarity. README.md has its API.
//
// A bbolt database is the record (record.go). The index follows it (collection.go), and is saved
// now and then, so that a restart maps the file and replays only what has changed since.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "the address to listen on")
	dir := flag.String("dir", "data", "the directory for the record and the index")
	saveEvery := flag.Duration("save", time.Minute, "how often to save an index that has changed")
	flag.Parse()
	if *saveEvery <= 0 {
		log.Fatal("-save must be more than 0")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *addr, *dir, *saveEvery)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// requestTimeout bounds a slow client, and so the wait for requests at shutdown.
const requestTimeout = 30 * time.Second

// run serves until ctx ends. It then finishes the requests under way and saves the index.
func run(ctx context.Context, addr, dir string, saveEvery time.Duration) (err error) {
	c, err := openCollection(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.save(context.Background()), c.close()) }()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())

	server := &http.Server{
		Handler: routes(c), ReadTimeout: requestTimeout, WriteTimeout: requestTimeout,
	}
	// Serve returns as soon as a shutdown begins. The deferred calls then stop the background work,
	// wait for it and so for the requests under way, and only then save and close.
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { saveRegularly(ctx, c, saveEvery) })
	background.Go(func() {
		<-ctx.Done()
		_ = server.Shutdown(context.Background()) // Serve reports a failing listener
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// saveRegularly saves until ctx ends. A failure loses nothing, as the record has every write.
func saveRegularly(ctx context.Context, c *collection, every time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		if err := c.save(ctx); err != nil && ctx.Err() == nil {
			log.Printf("saving the index: %v", err)
		}
	}
}
