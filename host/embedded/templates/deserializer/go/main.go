// Turns each line like `boiler=71` into a JSON record.
package main

import (
	"fmt"
	"strconv"
	"strings"

	"wasmill"
	"wasmill/deserializer"
)

type reading struct {
	Sensor  string `json:"sensor"`
	Celsius int    `json:"celsius"`
}

func parse(text string, out *wasmill.Output) error {
	for line := range strings.Lines(text) {
		sensor, number, _ := strings.Cut(strings.TrimSpace(line), "=")
		celsius, err := strconv.Atoi(number)
		if err != nil {
			return fmt.Errorf("expected SENSOR=CELSIUS: %w", err)
		}
		out.JSON(reading{sensor, celsius})
	}
	return nil
}

func init() {
	deserializer.Register(wasmill.Text(parse))
}

// main never runs.
func main() {}
