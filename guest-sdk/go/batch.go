package wasmill

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"wasmill/internal/abi"
)

// A call returns early once it has made this much, so that a module that multiplies its input
// stays far below the limits on memory and output.
const outcomeBytes = 4 << 20

var (
	function Func
	out      Output
	gathered columns
	// The index of the input that is being worked on, or -1.
	current = -1
)

func init() {
	abi.Module.Init, abi.Module.Apply = initialize, apply
}

func initialize(texts map[string]string) error {
	function, _ = abi.Module.Function.(Func)
	if function == nil {
		return errors.New("the module has no function: call Register from init, since main never runs")
	}
	slog.SetDefault(slog.New(newHostLog()))
	if err := parseSettings(texts); err != nil {
		return fmt.Errorf("settings: %w", err)
	}
	return nil
}

func apply(batch *abi.Batch) *abi.Outcome {
	in := &input{batch: batch}
	gathered.reset()
	index, checked := 0, 0
	for ; index < len(batch.Offsets) && gathered.size < outcomeBytes; index++ {
		if index == checked {
			checked += int(abi.Checkpoint(uint32(index)))
			if index == checked {
				break
			}
		}
		current = index
		out.source, out.drafts, out.err = in.take(index), out.drafts[:0], nil
		out.scratch.Reset()
		step()
	}
	current = -1
	return gathered.finish(index)
}

func step() {
	defer func() {
		if cause := recover(); cause != nil {
			gathered.reject(current, fmt.Sprint("panic: ", cause), string(debug.Stack()))
		}
	}()
	returned := function(&out.source, &out)
	err := cmp.Or(returned, out.err)
	if err == nil {
		gathered.accept(&out.source, out.drafts)
		return
	}
	// Errors that carry a stack trace print it under %+v.
	message, stackTrace := err.Error(), fmt.Sprintf("%+v", err)
	if stackTrace == message {
		stackTrace = ""
	}
	gathered.reject(current, message, stackTrace)
}
