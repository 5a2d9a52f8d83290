module example.com/orders-go

go 1.27

require wasmill v0.1.0

// `wasmill build` keeps this folder up to date.
replace wasmill => ./.wasmill/sdk
