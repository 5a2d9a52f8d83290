// Adds each order's total and masks its customer's address.
package main

import (
	"errors"
	"strings"
	"unicode/utf8"

	"wasmill"
	"wasmill/jsonview"
	"wasmill/transform"
)

func clean(order jsonview.Value, out *wasmill.Output) error {
	email := order.Get("customer").Get("email")
	name, domain, found := strings.CutLast(email.Text(), "@")
	if !found {
		return errors.New("the address has no @")
	}
	_, initial := utf8.DecodeRuneInString(name)
	email.Set(name[:initial] + "***@" + domain)

	var total int64
	for item := range order.Get("items").Items() {
		total += item.Get("qty").Int() * item.Get("cents").Int()
	}
	order.Get("total").Set(total)

	out.View(order)
	return nil
}

func init() {
	transform.Register(wasmill.View(clean))
}

// main never runs.
func main() {}
