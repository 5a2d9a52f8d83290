// Does to each record what its `case` header says, as the module in each other language does.
package main

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/mr-tron/base58"

	"wasmill"
	"wasmill/schemas"
	"wasmill/transform"
)

type options struct {
	Label   *string  `json:"label"`
	Limit   int64    `json:"limit"`
	Strict  bool     `json:"strict"`
	Regions []string `json:"regions"`
}

func (o *options) Init() error {
	if o.Label == nil {
		return errors.New("`label` is missing")
	}
	return nil
}

var settings = options{Limit: 7}

type message struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

func toHex(data []byte) string {
	if data == nil {
		return "null"
	}
	return hex.EncodeToString(data)
}

func describe(r *wasmill.Record) []byte {
	var headers []string
	for _, header := range r.Headers {
		headers = append(headers, toHex(header.Name)+":"+toHex(header.Value))
	}
	timestamp := "null"
	if at, ok := r.Timestamp(); ok {
		timestamp = fmt.Sprint(at.UnixMilli())
	}
	return fmt.Appendf(nil, "%s/%d@%d time=%s key=%s value=%s headers=%s a=%s route=%s",
		r.Topic, r.Partition, r.Offset, timestamp, toHex(r.Key), toHex(r.Value),
		strings.Join(headers, ","), toHex(r.Header("a")), r.Route().Name)
}

func withSchema(value []byte, out *wasmill.Output) error {
	id, payload, err := schemas.Unframe(value)
	if err != nil {
		return err
	}
	schema, err := schemas.ByID(id)
	if err != nil {
		return err
	}
	key := schema.Format + " " + strings.TrimSpace(schema.Text)
	out.Value(append(schemas.Frame(schema.ID), payload...)).Key([]byte(key))
	return nil
}

func withSubject(subject string, out *wasmill.Output) error {
	schema, err := schemas.Latest(subject)
	if err != nil {
		return err
	}
	out.Value([]byte(schema.Text))
	for _, reference := range schema.References {
		used, err := schemas.ByVersion(reference.Subject, reference.Version)
		if err != nil {
			return err
		}
		out.Value([]byte(used.Text)).Key([]byte(reference.Name))
	}
	return nil
}

func split(text string, out *wasmill.Output) error {
	for part := range strings.SplitSeq(text, ",") {
		out.Value([]byte(part))
	}
	return nil
}

func run(record *wasmill.Record, out *wasmill.Output) error {
	value, text := record.Value, string(record.Value)
	number, _ := strconv.ParseInt(text, 10, 64)
	switch string(record.Header("case")) {
	case "keep":
		out.Keep()
	case "drop":
	case "swap":
		out.Value(record.Key).Key(record.Value)
	case "split":
		return wasmill.Text(split)(record, out)
	case "headers":
		out.Keep().Header("a", []byte("new")).AppendHeader("b", nil).RemoveHeader("case")
		out.Keep().RemoveHeader("absent")
		out.Keep().AppendHeader("", []byte{})
	case "timestamp":
		out.Keep().Timestamp(time.UnixMilli(number))
	case "route":
		out.Keep().Route(text)
	case "partition":
		out.Keep().Partition(int32(number))
	case "json":
		return wasmill.JSON(func(m message, out *wasmill.Output) error {
			out.JSON(m)
			return nil
		})(record, out)
	case "base58":
		out.Value([]byte(base58.Encode(value)))
	case "random":
		out.Value(fmt.Append(nil, rand.Uint64()))
	case "log":
		slog.Warn("saw " + text)
	case "grow":
		out.Value(bytes.Repeat([]byte("x"), int(number)))
	case "settings":
		out.JSON([]any{settings.Label, settings.Limit, settings.Strict, settings.Regions})
	case "schema":
		return withSchema(value, out)
	case "subject":
		return withSubject(text, out)
	case "fail":
		back := []byte("taken back")
		out.Value(back).Key(back).Header("taken", back).Timestamp(time.UnixMilli(1))
		return fmt.Errorf("refused %s", text)
	case "crash":
		out.Keep().Key(value[len(value)+1:])
	case "spin":
		for {
			number++
		}
	default:
		out.Value(describe(record))
	}
	return nil
}

func init() {
	wasmill.Configure(&settings)
	transform.Register(run)
}

func main() {}
