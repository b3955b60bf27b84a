/* Types that OpenCL C reserves, declared as some vendors' compilers do before every program. */
typedef struct reserved_quad quad, quad2, quad4, quad8, quad16;
typedef struct reserved_bool bool2, bool4, bool8, bool16;
typedef struct reserved_complex complex, imaginary;
