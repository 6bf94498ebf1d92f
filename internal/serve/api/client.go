package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"
)

// Client calls one peer with one credential. It is safe for concurrent use.
type Client struct {
	// URL is the peer's address, with no path.
	URL string
	// Token is the bearer token. If it is empty, none is sent.
	Token string
	// Transport carries the requests; nil means http.DefaultTransport.
	// Redirects are never followed.
	Transport http.RoundTripper
}

// Call runs the operation. A refusal is an *Error.
func (op Op[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, err error) {
	path, body := op.route.path, new(bytes.Buffer)
	if op.route.method == http.MethodGet {
		path, err = fillPath(path, reflect.ValueOf(in))
	} else {
		err = WriteJSON(body, in)
	}
	if err != nil {
		return out, err
	}
	if size := int64(body.Len()); size > op.route.maxBody {
		return out, &Error{Status: http.StatusRequestEntityTooLarge, Code: "too_large",
			Detail: fmt.Sprintf("the request is too large: %d bytes, and the limit is %d", size, op.route.maxBody)}
	}
	reply, err := c.Open(ctx, op.route.method, path, body.Bytes())
	if err != nil {
		return out, err
	}
	defer reply.Close()
	text, err := io.ReadAll(reply)
	if err == nil {
		err = json.Unmarshal(text, &out)
	}
	if err != nil {
		return out, fmt.Errorf("read the peer's reply: %w", err)
	}
	return out, nil
}

// Open sends a request and returns the body of a successful reply, which the
// caller must close.
func (c *Client) Open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	transport := c.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := new(Error)
	if json.NewDecoder(io.LimitReader(resp.Body, maxErrorBody)).Decode(refusal) != nil || refusal.Code == "" {
		return nil, &Error{resp.StatusCode, "unexpected", fmt.Sprintf("%s %s: HTTP status %d", method, req.URL.Path, resp.StatusCode),
			"check that the running peer is the same release as this command"}
	}
	return nil, refusal
}

// fillPath puts in's tagged fields into the path and its query.
func fillPath(path string, in reflect.Value) (string, error) {
	query := url.Values{}
	for _, field := range reflect.VisibleFields(in.Type()) {
		value := in.FieldByIndex(field.Index)
		if name := field.Tag.Get("path"); name != "" {
			// Neither "" nor ".." may turn into another route.
			segment := strings.ReplaceAll(url.PathEscape(spellParam(value)), ".", "%2E")
			if segment == "" {
				return "", invalid(fmt.Errorf("the %s is empty", name))
			}
			path = strings.Replace(path, "{"+name+"}", segment, 1)
		} else if name := field.Tag.Get("query"); name != "" && !value.IsZero() {
			query.Set(name, spellParam(value))
		}
	}
	if len(query) == 0 {
		return path, nil
	}
	return path + "?" + query.Encode(), nil
}

func spellParam(value reflect.Value) string {
	switch v := value.Interface().(type) {
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case []string:
		return strings.Join(v, ",")
	default:
		return fmt.Sprint(v)
	}
}
