package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// With this variable set, the test binary is the service.
const asService = "RUN_AS_SERVICE"

func TestMain(m *testing.M) {
	if os.Getenv(asService) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// start runs the service as a process on a free loopback port, and returns its URL.
func start(tb testing.TB, dir, saveEvery string) (*exec.Cmd, string) {
	service := exec.CommandContext(tb.Context(), os.Args[0],
		"-addr", "127.0.0.1:0", "-dir", dir, "-save", saveEvery)
	service.Env = append(os.Environ(), asService+"=1")
	stderr, err := service.StderrPipe()
	require.NoError(tb, err)
	require.NoError(tb, service.Start())
	line, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(tb, err)
	_, url, ok := strings.Cut(strings.TrimSpace(line), "listening on ")
	require.True(tb, ok, line)
	return service, url
}

// post sends a request and returns the status and the body of the answer.
func post(url, tenant, action string, body []byte) (int, []byte, error) {
	target := url + "/tenants/" + tenant + "/" + action
	response, err := http.Post(target, "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func mustPost(tb testing.TB, url, tenant, action, body string) string {
	status, answer, err := post(url, tenant, action, []byte(body))
	require.NoError(tb, err)
	require.Equal(tb, http.StatusOK, status, string(answer))
	return string(answer)
}

// serve runs the service in this process until the test ends, and returns its URL too.
func serve(t *testing.T, dir string) (*collection, string) {
	c, err := openCollection(t.Context(), dir)
	require.NoError(t, err)
	server := httptest.NewServer(routes(c))
	t.Cleanup(func() {
		server.Close()
		require.NoError(t, c.close())
	})
	return c, server.URL
}

func TestTenantsSeeOnlyTheirOwnItems(t *testing.T) {
	_, url := serve(t, t.TempDir())
	const query = `{"vector": [3, 4]}`
	require.JSONEq(t, `{"hits": []}`, mustPost(t, url, "a", "search", query))
	mustPost(t, url, "a", "upsert", `{"items": [{"key": "x", "vector": [9, 9]},
		{"key": "y", "vector": [0, 1]}, {"key": "x", "vector": [1, 0], "payload": {"n": 1}}]}`)
	mustPost(t, url, "b", "upsert", `{"items": [{"key": "x", "vector": [3, 4], "payload": "b's"}]}`)
	require.JSONEq(t, `{"count": 0}`, mustPost(t, url, "c", "delete", `{"keys": ["x"]}`))
	require.JSONEq(t, `{"hits": []}`, mustPost(t, url, "c", "search", query))
	require.JSONEq(t, `{"count": 1}`, mustPost(t, url, "b", "delete", `{"keys": ["x", "x", "y", ""]}`))
	require.JSONEq(t, `{"hits": []}`, mustPost(t, url, "b", "search", query))
	require.JSONEq(t, `{"hits": [{"key": "y", "similarity": 0.8},
		{"key": "x", "similarity": 0.6, "payload": {"n": 1}}]}`, mustPost(t, url, "a", "search", query))
}

func TestBadInputIsRefusedAndStoresNothing(t *testing.T) {
	_, url := serve(t, t.TempDir())
	const good = `{"key": "x", "vector": [1, 0]}`
	mustPost(t, url, "other", "upsert", `{"items": [`+good+`]}`)
	after := func(second string) string { return `{"items": [` + good + `, ` + second + `]}` }
	for _, c := range []struct{ action, body, message string }{
		{"upsert", after(`{"key": "y", "vector": [1, 2, 3]}`), "3 numbers, not 2"},
		{"upsert", after(`{"key": "y", "vector": [1, null]}`), "holds null"},
		{"upsert", after(`{"key": "y", "vector": [1, 1e39]}`), "holds 1e39"},
		{"upsert", after(`{"vector": [1, 1]}`), "length of a key is 0"},
		{"upsert", after(`{"key": "y", "vectors": [1, 1]}`), "unknown field"},
		{"upsert", after(good) + "{}", "goes on"},
		{"upsert", after("{\"key\": \"caf\xe9\", \"vector\": [1, 1]}"), "UTF-8"},
		{"upsert", after(`{"key": "\ud83d", "vector": [1, 1]}`), "UTF-8"},
		{"upsert", after("{\"key\": \"y\", \"vector\": [1, 1], \"payload\": \"\xe9\"}"), "UTF-8"},
		{"upsert", after(strings.Repeat(good+",", maxItems-1) + good), "more than 1000"},
		{"upsert", `{"items": ` + good + `}`, "not an array"},
		{"upsert", "", "JSON"},
		{"delete", `{}`, "number of keys is 0"},
		{"search", `{"vector": [1]}`, "1 columns"},
		{"search", `{"vector": [1, 0], "k": 0}`, "k is 0"},
		{"search", `{"vector": [1, 0], "recall": 95}`, "recall is 95"},
	} {
		status, answer, err := post(url, "a", c.action, []byte(c.body))
		require.NoError(t, err)
		require.Equal(t, http.StatusBadRequest, status, c.body)
		require.Contains(t, string(answer), c.message)
	}
	status, _, err := post(url, "a", "upsert", bytes.Repeat([]byte(" "), maxBody+1))
	require.NoError(t, err)
	require.Equal(t, http.StatusRequestEntityTooLarge, status)
	require.JSONEq(t, `{"hits": []}`, mustPost(t, url, "a", "search", `{"vector": [1, 0]}`))
}

func TestADamagedIndexIsRebuiltFromTheRecord(t *testing.T) {
	dir := t.TempDir()
	c, url := serve(t, dir)
	mustPost(t, url, "a", "upsert", `{"items": [{"key": "x", "vector": [1, 0]}]}`)
	require.NoError(t, c.save(t.Context()))
	require.NoError(t, c.close())
	require.NoError(t, os.Truncate(filepath.Join(dir, "index"), 100))
	_, url = serve(t, dir)
	require.Contains(t, mustPost(t, url, "a", "search", `{"vector": [1, 0]}`), `"key":"x"`)
}

// writer changes one tenant's items, and knows what the service has acknowledged. Version v of an
// item has the vector (v, 1) and the payload v, so a search shows both.
type writer struct {
	tenant   string
	rng      *rand.Rand
	version  int
	acked    map[string]int
	inFlight map[string]int // the state if the last, unanswered request took effect
}

// write sends one random write, and reports whether it was acknowledged.
func (w *writer) write(t *testing.T, url string) bool {
	w.version++
	w.inFlight = maps.Clone(w.acked)
	key, other := fmt.Sprint(w.rng.IntN(60)), fmt.Sprint(w.rng.IntN(60))
	action := "delete"
	body := fmt.Sprintf(`{"keys": [%q]}`, key)
	delete(w.inFlight, key)
	if w.rng.IntN(4) > 0 {
		const one = `{"key": %q, "vector": [%[2]d, 1], "payload": %[2]d}`
		items := fmt.Sprintf(one, key, w.version) + "," + fmt.Sprintf(one, other, w.version)
		action = "upsert"
		body = `{"items": [` + items + `]}`
		w.inFlight[key] = w.version
		w.inFlight[other] = w.version
	}
	status, answer, err := post(url, w.tenant, action, []byte(body))
	if err != nil { // the service has gone
		return false
	}
	if status != http.StatusOK {
		t.Errorf("%d: %s", status, answer)
		return false
	}
	w.acked = w.inFlight
	return true
}

// check finds every acknowledged write, and the unanswered one whole or not at all.
func (w *writer) check(t *testing.T, url string) {
	var response searchResponse
	answer := mustPost(t, url, w.tenant, "search", `{"vector": [0, 1], "k": 1000}`)
	require.NoError(t, json.Unmarshal([]byte(answer), &response))
	found := map[string]int{}
	for _, h := range response.Hits {
		var version int
		require.NoError(t, json.Unmarshal(h.Payload, &version))
		require.InDelta(t, 1/math.Hypot(float64(version), 1), h.Similarity, 1e-12, "the index is stale")
		found[h.Key] = version
	}
	if !maps.Equal(found, w.inFlight) {
		require.Equal(t, w.acked, found)
	}
	w.acked = found
}

// The sleeps only choose the moments of the kills. Every moment must pass.
func TestEveryAcknowledgedWriteSurvivesAKill(t *testing.T) {
	dir := t.TempDir()
	rng := rand.New(rand.NewPCG(1, 2))
	var writers []*writer
	for i := range uint64(3) {
		writers = append(writers, &writer{tenant: fmt.Sprint("t", i), rng: rand.New(rand.NewPCG(i, 3))})
	}
	const kills = 20
	for round := range kills + 2 {
		service, url := start(t, dir, "5ms")
		for _, w := range writers {
			w.check(t, url)
			require.True(t, w.write(t, url)) // so that even a slow disk leaves something to lose
		}
		var writing sync.WaitGroup
		for _, w := range writers {
			writing.Go(func() {
				for w.write(t, url) {
					continue
				}
			})
		}
		time.Sleep(time.Duration(rng.IntN(150)) * time.Millisecond)
		if round < kills {
			require.NoError(t, service.Process.Kill())
			require.Error(t, service.Wait())
		} else {
			require.NoError(t, service.Process.Signal(os.Interrupt))
			require.NoError(t, service.Wait(), "a shutdown is clean")
		}
		writing.Wait()
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 2, "the record and the index, and no draft")
}
