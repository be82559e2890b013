/* What the other headers need to pad and convert arguments. Programs do not include it. */
#ifndef IQR_MACROS_H_
#define IQR_MACROS_H_

/* Keeps strict C89 quiet about variadic macros. */
#pragma GCC system_header

#ifdef __cplusplus
#define IQR_BEGIN_DECLARATIONS_ extern "C" {
#define IQR_END_DECLARATIONS_ }
#else
#define IQR_BEGIN_DECLARATIONS_
#define IQR_END_DECLARATIONS_
#endif

/* A longword or an address. */
typedef unsigned long iqr_word;

/* An AST routine. It receives astprm, and may declare it as any integer or pointer. */
typedef void (*iqr_ast)(void);

#define IQR_NINTH_(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define IQR_FIRST_(first, ...) first
#define IQR_SECOND_(...) IQR_SECOND_OF_(__VA_ARGS__, ~)
#define IQR_SECOND_OF_(first, second, ...) second

/* Calls f through `form`, but leaves a program's own `int f();` as it is. */
#define IQR_CALL_(f, form, ...) IQR_CHOOSE_(IQR_FIRST_(__VA_ARGS__, ~), form)(f, __VA_ARGS__)
#define IQR_DECLARE_(f, ...) f()

/* A probe expands only before a bracket: one that starts `first`, or ours if `first` is empty. */
#define IQR_CHOOSE_(first, form) \
    IQR_SECOND_(IQR_BRACKET_ first, IQR_SECOND_(IQR_EMPTY_ first (), IQR_USE_))(form)
#define IQR_BRACKET_(...) ~, IQR_USE_,
#define IQR_EMPTY_(...) ~, IQR_IGNORE_,
#define IQR_USE_(form) form
#define IQR_IGNORE_(form) IQR_DECLARE_

#endif
