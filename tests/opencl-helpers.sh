# shellcheck shell=bash
# Tests of OpenCL run on PoCL, or on Oclgrind's platform, which builds in a tenth of the time.

# PoCL's own cache, kept from one run of the tests to the next.
export POCL_CACHE_DIR=$BUILD/tests/pocl-cache
# Oclgrind preloads its library into honecc-device, ahead of ASan's.
ASAN_OPTIONS+=:verify_asan_link_order=0

use_oclgrind() {
    mkdir "$TOP/vendors"
    find /usr/lib/oclgrind -name 'liboclgrind-rt-icd.so' | grep -m1 . >"$TOP/vendors/oclgrind.icd"
    export OCL_ICD_VENDORS=$TOP/vendors OCLGRIND_DATA_RACES=1 OCLGRIND_NUM_THREADS=1 OCLGRIND_BUILD_OPTIONS=-cl-opt-disable
}

build_launches() {
    cp "$TESTS/fixtures/hard-to-rewrite.cl" .
    gcc -pthread "$TESTS/fixtures/launches.c" -lOpenCL -o launches
}

# record_launches ARGUMENT...: runs launches under the layer, with its notes in $TOP/notes.
record_launches() {
    mkdir -p "$TOP/notes"
    OPENCL_LAYERS=$BUILD/libexec/honecc/libhonecc-layer.so HONECC_KERNEL_NOTES=$TOP/notes ./launches hard-to-rewrite.cl "$@" >/dev/null
}
