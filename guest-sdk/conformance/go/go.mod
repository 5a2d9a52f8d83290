module example.com/conformance

go 1.27

require (
	github.com/mr-tron/base58 v1.3.1
	wasmill v0.1.0
)

replace wasmill => ../../go
