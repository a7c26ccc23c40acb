// The operations that each library is measured on. operation_main.c repeats one of them.

#ifndef BENCHMARKS_ARM_OPERATION_H
#define BENCHMARKS_ARM_OPERATION_H

enum curve { P384, P256 };

const char* library_version(void);

// Makes the keys, a digest and its signature. Like the operations, it exits on a failure.
void prepare(enum curve curve);

// Each multiplication takes a full-length scalar and ends in affine coordinates.
void multiply(void);
void multiply_base(void);
void ecdh(void);
// u * G + v * P, where software can use its tables for G.
void muladd(void);
void sign(void);
void verify(void);
void x25519(void);

void require(int condition, const char* what);
#define REQUIRE(condition) require(!!(condition), #condition)

#endif
