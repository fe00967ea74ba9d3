package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

// The benchmark's rows. One tenant has half of them, and smallTenants share the rest.
const loadRows, loadWidth, smallTenants = 1_000_000, 384, 100

func smallTenant(i int) string { return fmt.Sprint("small", i%smallTenants) }

func drawItems(e *testkit.Embedder, firstKey, n int) []item {
	items := make([]item, n)
	for i := range items {
		items[i] = item{Key: strconv.Itoa(firstKey + i), Payload: []byte(`{"title": "a few words"}`)}
		for _, v := range e.Draw(1) {
			items[i].Vector = append(items[i].Vector, component(v))
		}
	}
	return items
}

// fill stores the rows and saves the index, then stores a hundredth more for a restart to replay.
func fill(b *testing.B, dir string, e *testkit.Embedder) {
	c, err := openCollection(b.Context(), dir)
	require.NoError(b, err)
	c.db.NoSync = true
	for batch := range (loadRows + loadRows/100) / maxItems {
		if batch*maxItems == loadRows {
			require.NoError(b, c.save(b.Context()))
		}
		tenant := "large"
		if batch%2 == 1 {
			tenant = smallTenant(batch / 2)
		}
		require.NoError(b, c.upsert(tenant, drawItems(e, batch*maxItems, maxItems)))
	}
	require.NoError(b, c.db.Sync())
	require.NoError(b, c.close())
}

// client sends bodies one after another until the deadline, and returns the times that they took.
func client(
	b *testing.B, url, action string, tenant func() string, bodies [][]byte, end time.Time,
) []time.Duration {
	var times []time.Duration
	for time.Now().Before(end) {
		start := time.Now()
		status, answer, err := post(url, tenant(), action, bodies[len(times)%len(bodies)])
		if err != nil || status != http.StatusOK {
			b.Errorf("%v, %s", err, answer)
			break
		}
		times = append(times, time.Since(start))
	}
	return times
}

// BenchmarkMillion restarts the service on a million rows. For 20 seconds, which include saves, one
// client then searches small tenants, one the large tenant, and one writes. It needs Linux and 6 GB
// of disk. Run it with -benchtime 1x.
func BenchmarkMillion(b *testing.B) {
	dir, embedder := b.TempDir(), testkit.NewEmbedder(1, loadWidth)
	fill(b, dir, embedder)
	var searches, upserts [][]byte
	for _, it := range drawItems(embedder, 2*loadRows, 2000) {
		search, err := json.Marshal(searchRequest{Vector: it.Vector, Recall: new(0.95)})
		require.NoError(b, err)
		upsert, err := json.Marshal(upsertRequest{[]item{it}})
		require.NoError(b, err)
		searches, upserts = append(searches, search), append(upserts, upsert)
	}
	testkit.LiveHeap() // so that this process does not collect while the service is timed
	anySmall := func() string { return smallTenant(rand.Int()) }
	theLarge := func() string { return "large" }

	for b.Loop() {
		begun := time.Now()
		service, url := start(b, dir, "5s")
		b.ReportMetric(time.Since(begun).Seconds(), "s-to-start")
		end := time.Now().Add(20 * time.Second)
		var small, large, writes []time.Duration
		var clients sync.WaitGroup
		clients.Go(func() { small = client(b, url, "search", anySmall, searches, end) })
		clients.Go(func() { large = client(b, url, "search", theLarge, searches, end) })
		clients.Go(func() { writes = client(b, url, "upsert", anySmall, upserts, end) })
		clients.Wait()
		byName := map[string][]time.Duration{"small": small, "large": large, "write": writes}
		for name, times := range byName {
			slices.Sort(times)
			b.ReportMetric(1000*times[len(times)/2].Seconds(), "ms-p50-"+name)
			b.ReportMetric(1000*times[len(times)*99/100].Seconds(), "ms-p99-"+name)
		}
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", service.Process.Pid))
		require.NoError(b, err)
		resident := regexp.MustCompile(`(RssAnon|RssFile):\s+(\d+)`)
		for _, match := range resident.FindAllSubmatch(status, -1) {
			kilobytes, err := strconv.ParseFloat(string(match[2]), 64)
			require.NoError(b, err)
			b.ReportMetric(kilobytes/1000, "MB-"+string(match[1]))
		}
		require.NoError(b, service.Process.Kill())
		require.Error(b, service.Wait())
	}
}
