package wasmill

import (
	"bytes"
	"context"
	"log/slog"
	"strings"

	"wasmill/internal/abi"
)

// hostLog sends slog's messages to the host, with the record that they are about.
type hostLog struct {
	// attributes writes only a message's attributes, to text.
	attributes slog.Handler
	text       *bytes.Buffer
}

func newHostLog() hostLog {
	text := new(bytes.Buffer)
	options := &slog.HandlerOptions{ReplaceAttr: func(groups []string, attribute slog.Attr) slog.Attr {
		switch attribute.Key {
		case slog.TimeKey, slog.LevelKey, slog.MessageKey:
			if len(groups) == 0 {
				return slog.Attr{}
			}
		}
		return attribute
	}}
	return hostLog{slog.NewTextHandler(text, options), text}
}

// slog's levels are 4 apart, from -4 for debug.
func hostLevel(level slog.Level) uint32 {
	return uint32(min(max(level, slog.LevelDebug), slog.LevelError)-slog.LevelDebug) / 4
}

func (h hostLog) Enabled(_ context.Context, level slog.Level) bool {
	return abi.LogEnabled(hostLevel(level))
}

func (h hostLog) Handle(ctx context.Context, record slog.Record) error {
	h.text.Reset()
	err := h.attributes.Handle(ctx, record)
	abi.Log(hostLevel(record.Level), current, strings.TrimSpace(record.Message+" "+h.text.String()))
	return err
}

func (h hostLog) WithAttrs(attributes []slog.Attr) slog.Handler {
	return hostLog{h.attributes.WithAttrs(attributes), h.text}
}

func (h hostLog) WithGroup(name string) slog.Handler {
	return hostLog{h.attributes.WithGroup(name), h.text}
}
