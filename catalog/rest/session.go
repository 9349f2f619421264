package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/serac-go/serac/internal/props"
	"github.com/serac-go/serac/internal/redact"
	"github.com/serac-go/serac/internal/transient"
	"github.com/serac-go/serac/limits"
)

const (
	requestTimeout = time.Minute
)

// session makes authenticated requests of a catalog.
type session struct {
	base   string
	header http.Header
	http   *http.Client
	oauth  *oauth
	sigV4  func(ctx context.Context, request *http.Request, body []byte) error // or nil
}

func newSession(ctx context.Context, p props.Map) (*session, error) {
	if address, err := url.Parse(p["uri"]); err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("the property uri is not an http or https URL") // quoting it could show a password
	}
	if err := normalizeAuth(p); err != nil {
		return nil, err
	}
	transport, err := newTransport(p)
	if err != nil {
		return nil, err
	}
	s := &session{http: &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: keepMethod}}
	s.configure(p)
	s.oauth = newOAuth(s, p)
	s.sigV4, err = newSigV4(ctx, p)
	return s, err
}

// configure applies the properties that the server may override.
func (s *session) configure(p props.Map) {
	s.base, s.header = strings.TrimSuffix(strings.TrimRight(p["uri"], "/"), "/v1"), http.Header{}
	for key, v := range p {
		if name, ok := strings.CutPrefix(key, "header."); ok {
			s.header.Set(name, v)
		}
	}
}

func (s *session) Close() error {
	s.http.CloseIdleConnections()
	return nil
}

// call is a request: a POST if it has a body.
type call struct {
	address string
	header  http.Header
	body    any
	// token is a table's own, to use for as long as the server takes it.
	token string
}

// call makes a request that is safe to repeat. It decodes the answer into result,
// and returns its header.
func (s *session) call(ctx context.Context, c call, result any) (header http.Header, err error) {
	var body []byte
	if c.body != nil {
		if body, err = json.Marshal(c.body); err != nil {
			return nil, err
		}
	}
	try := func(token string) (err error) {
		header, err = s.send(ctx, c, body, token, result)
		return redact.Error(err, map[string]string{"token": token})
	}
	err = transient.Default.Run(ctx, func() error { return s.authorized(ctx, c.token, try) })
	return header, err
}

// authorized calls try with a table's own token, if it has one, and with the
// session's once that is refused.
func (s *session) authorized(ctx context.Context, own string, try func(token string) error) error {
	if own != "" {
		if err := try(own); !unauthorized(err) {
			return err
		}
	}
	return s.oauth.with(ctx, try)
}

// keepMethod follows no redirect that turns a POST into a GET. The answer to
// loading a table would pass for the answer to a commit.
func keepMethod(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if next.Method != via[0].Method || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (s *session) send(ctx context.Context, c call, body []byte, token string, result any) (http.Header, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, c.address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"serac"}}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	maps.Copy(request.Header, c.header)
	maps.Copy(request.Header, s.header)
	if s.sigV4 != nil {
		if err := s.sigV4(ctx, request, body); err != nil {
			return nil, err
		}
	}
	return s.exchange(request, result)
}

func (s *session) exchange(request *http.Request, result any) (http.Header, error) {
	response, err := s.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, limits.MetadataBytes.Get()+1))
	if err != nil {
		return nil, err
	} else if err := limits.MetadataBytes.Check(int64(len(answer))); err != nil {
		return nil, fmt.Errorf("%s %s: the answer's size is %w", request.Method, request.URL, err)
	}
	if response.StatusCode/100 != 2 {
		return nil, newStatusError(request, response, answer)
	}
	if err := json.Unmarshal(answer, result); err != nil {
		return nil, fmt.Errorf("%s %s: the answer is not a catalog's: %s", request.Method, request.URL, err.Error())
	}
	return response.Header, nil
}

// statusError is a catalog's refusal.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func newStatusError(request *http.Request, response *http.Response, answer []byte) error {
	// Iceberg's errors are objects, OAuth's are strings, and AWS's have a message.
	var doc struct {
		Error       json.RawMessage `json:"error"`
		Description string          `json:"error_description"`
		Message     string          `json:"message"`
	}
	var code string
	if json.Unmarshal(answer, &doc) == nil && json.Unmarshal(doc.Error, &code) != nil {
		_ = json.Unmarshal(doc.Error, &doc)
	}
	err := &statusError{response.StatusCode, fmt.Sprintf("%s %s: %s", request.Method, request.URL, response.Status)}
	if reason := cmp.Or(doc.Message, doc.Description, code); reason != "" {
		err.message += ": " + reason
	}
	if err.status == http.StatusNotFound {
		return err // which must not pass for a missing file
	}
	return transient.FromStatus(err.status, err)
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.status
	}
	return 0
}

func unauthorized(err error) bool {
	const authenticationTimeout = 419
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == authenticationTimeout
}
