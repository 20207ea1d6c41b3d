# A short front for CMake. `make test` and `make demo` first install what is missing.
PREFIX ?= /usr/local
CMAKE_FLAGS ?=

all:
	@scripts/setup --check build
	cmake -S . -B build -G Ninja $(CMAKE_FLAGS)
	cmake --build build

sanitized:
	cmake -S . -B build-sanitized -G Ninja -DHONECC_SANITIZE=ON $(CMAKE_FLAGS)
	cmake --build build-sanitized

demo:
	@scripts/setup build
	@$(MAKE) --no-print-directory all
	@scripts/demo

test:
	@scripts/setup build test
	@$(MAKE) --no-print-directory all sanitized
	ctest --test-dir build --output-on-failure --no-tests=error -j2
	ctest --test-dir build-sanitized --output-on-failure --no-tests=error -j2 -E "/every_knob|csmith"

lint:
	@scripts/setup build test lint
	@$(MAKE) --no-print-directory all
	scripts/lint

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-sanitized

.PHONY: all sanitized demo test lint install clean
