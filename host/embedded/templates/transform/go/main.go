// Sums up each order, and keeps the large ones, keyed by id.
package main

import (
	"wasmill"
	"wasmill/transform"
)

var settings struct {
	MinTotal int64 `json:"min_total"`
}

type order struct {
	ID    string `json:"id"`
	Items []struct {
		Qty   int64 `json:"qty"`
		Cents int64 `json:"cents"`
	} `json:"items"`
}

type summary struct {
	ID    string `json:"id"`
	Total int64  `json:"total"`
}

func summarize(o order, out *wasmill.Output) error {
	var total int64
	for _, item := range o.Items {
		total += item.Qty * item.Cents
	}
	if total >= settings.MinTotal {
		out.JSON(summary{o.ID, total}).Key([]byte(o.ID))
	}
	return nil
}

func init() {
	wasmill.Configure(&settings)
	transform.Register(wasmill.JSON(summarize))
}

// main never runs.
func main() {}
