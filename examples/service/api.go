package main

// This file is the HTTP side: it decodes a request, checks it against the limits, calls the
// collection, and turns an error into a status.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/highdim-go/highdim"
)

// The limits of a request.
const (
	maxBody    = 16 << 20 // bytes
	maxName    = 256      // bytes of a key or a tenant
	maxPayload = 64 << 10 // bytes
	maxItems   = 1000     // in one upsert or delete, and the most for k
	maxWidth   = 8192     // numbers in a vector
)

// defaultK is the number of hits for a search that states none.
const defaultK = 10

// item is a vector with what is stored beside it.
type item struct {
	Key     string          `json:"key"`
	Vector  []component     `json:"vector"`
	Payload json.RawMessage `json:"payload"`
}

// component is one number of a vector. As a plain float32, a null would be read as 0.
type component float32

// UnmarshalJSON implements json.Unmarshaler.
func (c *component) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 32)
	if err != nil {
		return fmt.Errorf("a vector holds %.40s, which is not a float32 number", text)
	}
	*c = component(v)
	return nil
}

// list is an array that is refused as soon as it passes maxItems. As a plain slice, a body full of
// "{}" would take fifty times its size.
type list[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (l *list[T]) UnmarshalJSON(text []byte) error {
	decoder := strictDecoder(bytes.NewReader(text))
	if start, _ := decoder.Token(); start != json.Delim('[') {
		return fmt.Errorf("%.40s is not an array", text)
	}
	for decoder.More() {
		if len(*l) == maxItems {
			return fmt.Errorf("an array has more than %d elements", maxItems)
		}
		var v T
		if err := decoder.Decode(&v); err != nil {
			return err
		}
		*l = append(*l, v)
	}
	return nil
}

// The bodies of requests and of responses. A request's field names match in any case.
type (
	upsertRequest struct{ Items list[item] }
	deleteRequest struct{ Keys list[string] }
	searchRequest struct {
		Vector []component
		K      *int     // nil for defaultK
		Recall *float64 // nil for an exact search
	}

	changeResponse struct {
		Count int `json:"count"` // of the items that were stored or deleted
	}
	searchResponse struct {
		Hits []hit `json:"hits"`
	}
	hit struct {
		Key        string          `json:"key"`
		Similarity float64         `json:"similarity"`
		Payload    json.RawMessage `json:"payload,omitempty"`
	}
	errorResponse struct {
		Error string `json:"error"`
	}
)

// routes returns the handler of the whole API.
func routes(c *collection) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /tenants/{tenant}/upsert", endpoint(c.serveUpsert))
	mux.Handle("POST /tenants/{tenant}/delete", endpoint(c.serveDelete))
	mux.Handle("POST /tenants/{tenant}/search", endpoint(c.serveSearch))
	// Without this, any web page could write to a service on its visitor's machine.
	return http.NewCrossOriginProtection().Handler(mux)
}

// serveUpsert checks every item before it stores any. Like serveDelete it ignores the context, as a
// write that has begun is finished whether or not the client waits.
func (c *collection) serveUpsert(
	_ context.Context, tenant string, r upsertRequest,
) (changeResponse, error) {
	errs := []error{inRange("the number of items", len(r.Items), 1, maxItems)}
	for _, it := range r.Items {
		errs = append(errs,
			inRange("the length of a key", len(it.Key), 1, maxName),
			checkText(it),
			inRange("the length of a vector", len(it.Vector), 1, maxWidth),
			inRange("the size of a payload", len(it.Payload), 0, maxPayload))
	}
	if err := cmp.Or(errs...); err != nil { // the first that is not nil
		return changeResponse{}, err
	}
	return changeResponse{len(r.Items)}, c.upsert(tenant, r.Items)
}

func (c *collection) serveDelete(
	_ context.Context, tenant string, r deleteRequest,
) (changeResponse, error) {
	if err := inRange("the number of keys", len(r.Keys), 1, maxItems); err != nil {
		return changeResponse{}, err
	}
	count, err := c.delete(tenant, r.Keys)
	return changeResponse{count}, err
}

// serveSearch fills in the defaults, and leaves it to the index to check the width.
func (c *collection) serveSearch(
	ctx context.Context, tenant string, r searchRequest,
) (searchResponse, error) {
	recall := 1.0 // the index checks one that is given
	if r.Recall != nil {
		recall = *r.Recall
	}
	k := defaultK
	if r.K != nil {
		k = *r.K
	}
	err := cmp.Or(inRange("k", k, 1, maxItems),
		inRange("the length of the vector", len(r.Vector), 1, maxWidth))
	if err != nil {
		return searchResponse{}, err
	}
	hits, err := c.search(ctx, tenant, r.Vector, k, recall)
	return searchResponse{hits}, err
}

// checkText refuses text that is not Unicode. In a key the decoder has put U+FFFD in its place,
// which would let one key overwrite another. A payload would spoil every answer that showed it.
func checkText(it item) error {
	if strings.ContainsRune(it.Key, utf8.RuneError) || !utf8.Valid(it.Payload) {
		return badInput(fmt.Errorf("the key or the payload of %+.40q is not valid UTF-8", it.Key))
	}
	return nil
}

// badInput returns an error that the client is to blame for, as the library's input errors are.
func badInput(cause error) error { return fmt.Errorf("%w: %w", highdim.ErrInput, cause) }

// inRange returns an input error unless least ≤ n ≤ most.
func inRange(what string, n, least, most int) error {
	if n < least || n > most {
		return badInput(fmt.Errorf("%s is %d, and must be from %d to %d", what, n, least, most))
	}
	return nil
}

// endpoint turns a function of a tenant and a request into a handler. The client is shown the text
// of an error only if it is to blame; any other goes to the log.
func endpoint[In, Out any](serve func(context.Context, string, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var response Out
		tenant := r.PathValue("tenant")
		request, err := decode[In](http.MaxBytesReader(w, r.Body, maxBody))
		err = cmp.Or(err, inRange("the length of the tenant's name", len(tenant), 1, maxName))
		if err == nil {
			response, err = serve(r.Context(), tenant, request)
		}
		_, tooLong := errors.AsType[*http.MaxBytesError](err)
		switch {
		case err == nil:
			reply(w, http.StatusOK, response)
		case tooLong: // it is an input error too, so it comes first
			message := fmt.Sprintf("a request may have %d bytes", maxBody)
			reply(w, http.StatusRequestEntityTooLarge, errorResponse{message})
		case errors.Is(err, highdim.ErrInput):
			reply(w, http.StatusBadRequest, errorResponse{err.Error()})
		case r.Context().Err() == nil: // otherwise the client has gone
			log.Printf("%q: %v", r.URL.Path, err)
			reply(w, http.StatusInternalServerError, errorResponse{"internal error"})
		}
	}
}

// decode reads a body that is one JSON value with no unknown field.
func decode[T any](body io.Reader) (T, error) {
	var v T
	decoder := strictDecoder(body)
	if err := decoder.Decode(&v); err != nil {
		return v, badInput(fmt.Errorf("reading the JSON body: %w", err))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return v, badInput(cmp.Or(err, errors.New("the body goes on after its JSON value")))
	}
	return v, nil
}

// strictDecoder refuses unknown fields, so that a misspelt one is not silently ignored.
func strictDecoder(r io.Reader) *json.Decoder {
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	return decoder
}

// reply sends a status and a JSON body.
func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
