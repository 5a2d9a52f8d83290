// With an assembly file here, editors and go vet accept the bodiless imports on any platform.
