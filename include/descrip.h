/* VMS string descriptors. IQR uses only the length and the address. */
#ifndef IQR_DESCRIP_H_
#define IQR_DESCRIP_H_

/* Keeps strict C89 quiet about $ in names. */
#pragma GCC system_header

#define DSC$K_DTYPE_Z 0  /* unspecified */
#define DSC$K_DTYPE_BU 2 /* unsigned bytes */
#define DSC$K_DTYPE_B 6  /* signed bytes */
#define DSC$K_DTYPE_T 14 /* text */
#define DSC$K_CLASS_Z 0  /* unspecified */
#define DSC$K_CLASS_S 1  /* fixed length */
#define DSC$K_CLASS_D 2  /* dynamic */
#define DSC64$K_DTYPE_T DSC$K_DTYPE_T
#define DSC64$K_CLASS_S DSC$K_CLASS_S

/* 16 bytes here, where VMS had 8. */
#define IQR_DESCRIPTOR_FIELDS_   \
    unsigned short dsc$w_length; \
    unsigned char dsc$b_dtype;   \
    unsigned char dsc$b_class;   \
    char *dsc$a_pointer;

struct dsc$descriptor { IQR_DESCRIPTOR_FIELDS_ };
struct dsc$descriptor_s { IQR_DESCRIPTOR_FIELDS_ };
struct dsc$descriptor_d { IQR_DESCRIPTOR_FIELDS_ };

/* For more than 65,535 bytes. mbo must be one, and mbmo minus one. */
#define IQR_DESCRIPTOR64_FIELDS_  \
    unsigned short dsc64$w_mbo;   \
    unsigned char dsc64$b_dtype;  \
    unsigned char dsc64$b_class;  \
    int dsc64$l_mbmo;             \
    unsigned long dsc64$q_length; \
    char *dsc64$pq_pointer;

struct dsc64$descriptor { IQR_DESCRIPTOR64_FIELDS_ };
struct dsc64$descriptor_s { IQR_DESCRIPTOR64_FIELDS_ };

/* As on VMS, these leave out the last byte, which is a string's NUL. */
#define $DESCRIPTOR(name, string) \
    struct dsc$descriptor_s name = {sizeof(string) - 1, DSC$K_DTYPE_T, DSC$K_CLASS_S, (char *)(string)}
#define $DESCRIPTOR64(name, string) \
    struct dsc64$descriptor_s name = {1, DSC$K_DTYPE_T, DSC$K_CLASS_S, -1, sizeof(string) - 1, (char *)(string)}

#endif
