// Adds each order's total and masks its customer's address.
package main

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"wasmill"
	"wasmill/transform"
)

// Each Rest field carries the members that have no field of their own.
type order struct {
	Customer struct {
		Email string         `json:"email"`
		Rest  jsontext.Value `json:",embed"`
	} `json:"customer"`
	Items []struct {
		Qty   int64          `json:"qty"`
		Cents int64          `json:"cents"`
		Rest  jsontext.Value `json:",embed"`
	} `json:"items"`
	Total int64          `json:"total"`
	Rest  jsontext.Value `json:",embed"`
}

func clean(o order, out *wasmill.Output) error {
	name, domain, found := strings.CutLast(o.Customer.Email, "@")
	if !found {
		return errors.New("the address has no @")
	}
	o.Customer.Email = fmt.Sprintf("%.1s***@%s", name, domain)
	o.Total = 0
	for _, item := range o.Items {
		o.Total += item.Qty * item.Cents
	}
	out.JSON(&o)
	return nil
}

func init() {
	transform.Register(wasmill.JSON(clean))
}

// main never runs.
func main() {}
