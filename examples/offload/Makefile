# honecc omp fix --build 'make -B stencil' --run ./stencil
CC = clang-22
CXX = clang++-22
TARGET = x86_64-pc-linux-gnu
CFLAGS = -g -O2 -fopenmp -fopenmp-targets=$(TARGET)
CXXFLAGS = $(CFLAGS)

all: stencil pipeline field narrow overlap product devices
