// A Windows program that hands DXIL containers to Microsoft's validator, dxil.dll.
//
// It reads a path from each line of its input. For each it prints the validator's complaints, and then
// the line "valid: PATH" or "invalid: PATH". A container is valid only if it also has the digest
// that the validator signs it with. The exit status is 1 if any was invalid.
//
// It is in C since rustc would need a second target. It uses no headers, so that clang alone builds it.

typedef __SIZE_TYPE__ size_t;
typedef struct File File;

File *_fdopen(int descriptor, const char *mode);
File *fopen(const char *path, const char *mode);
int fclose(File *file);
int fflush(File *file);
int fseek(File *file, long offset, int origin);
long ftell(File *file);
size_t fread(void *to, size_t size, size_t count, File *file);
char *fgets(char *line, int size, File *file);
int printf(const char *format, ...);
size_t strcspn(const char *text, const char *stops);
int memcmp(const void *left, const void *right, size_t size);
void *malloc(size_t size);
void free(void *memory);
_Noreturn void exit(int status);

enum { SEEK_SET = 0, SEEK_END = 2, SIGN_IN_PLACE = 1 };

typedef struct {
  unsigned first;
  unsigned short second, third;
  unsigned char rest[8];
} Guid;

typedef struct {
  char magic[4];
  unsigned char digest[16];
} Header;

// A COM object starts with a pointer to its methods, of which these are the first.
typedef struct {
  int (*query_interface)(void *self, const Guid *id, void **found);
  unsigned (*add_reference)(void *self);
  unsigned (*release)(void *self);
} Unknown;

typedef struct {
  Unknown unknown;
  void *(*data)(void *self);
  size_t (*size)(void *self);
} const *Blob;

typedef struct {
  Unknown unknown;
  int (*status)(void *self, int *status);
  int (*output)(void *self, Blob **output);
  int (*errors)(void *self, Blob **errors);
} const *Result;

typedef struct {
  Unknown unknown;
  int (*validate)(void *self, Blob *container, unsigned flags, Result **result);
} const *Validator;

int DxcCreateInstance(const Guid *kind, const Guid *interface, Validator **created);

static const Guid VALIDATOR = {0x8ca3e215, 0xf728, 0x4cf3, {0x8c, 0xdd, 0x88, 0xaf, 0x91, 0x75, 0x87, 0xa1}};
static const Guid INTERFACE = {0xa6e82bd2, 0x1fd7, 0x4826, {0x98, 0x11, 0x28, 0x57, 0xe7, 0x97, 0xf4, 0x9a}};

// A blob of a file's bytes. Its creator frees it, so it counts no references.
typedef struct {
  Blob methods;
  Header *data;
  size_t size;
} Contents;

static int no_interface(void *self, const Guid *id, void **found) {
  (void)self;
  (void)id;
  *found = 0;
  return (int)0x80004002;
}

static unsigned one_reference(void *self) {
  (void)self;
  return 1;
}

static void *data_of(void *self) { return ((Contents *)self)->data; }
static size_t size_of(void *self) { return ((Contents *)self)->size; }

static const __typeof__(*(Blob)0) METHODS = {{no_interface, one_reference, one_reference}, data_of, size_of};

// Has a size of 0 if the file can't be read.
static Contents read_file(const char *path) {
  Contents contents = {&METHODS, 0, 0};
  File *file = fopen(path, "rb");
  if (file) {
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    fseek(file, 0, SEEK_SET);
    contents.data = malloc(size);
    contents.size = contents.data ? fread(contents.data, 1, size, file) : 0;
    fclose(file);
  }
  return contents;
}

static _Bool complain(const char *complaint) {
  printf("error: %s\n", complaint);
  return 0;
}

static _Bool is_valid(Validator *validator, Contents *contents) {
  if (contents->size < sizeof(Header))
    return complain("the file is missing or too short");
  Header given = *contents->data;
  Result *result = 0;
  if ((*validator)->validate(validator, &contents->methods, SIGN_IN_PLACE, &result) < 0)
    return complain("the validator refuses to look at it");
  int status = -1;
  Blob *errors = 0;
  (*result)->status(result, &status);
  if (status < 0 && (*result)->errors(result, &errors) >= 0 && errors) {
    printf("%.*s\n", (int)(*errors)->size(errors), (const char *)(*errors)->data(errors));
    (*errors)->unknown.release(errors);
  }
  (*result)->unknown.release(result);
  return status >= 0 && (memcmp(&given, contents->data, sizeof given) == 0 || complain("wrong digest"));
}

_Noreturn void start(void) {
  Validator *validator = 0;
  if (DxcCreateInstance(&VALIDATOR, &INTERFACE, &validator) < 0) {
    complain("dxil.dll has no validator");
    exit(2);
  }
  static char path[4096];
  int status = 0;
  for (File *input = _fdopen(0, "r"); fgets(path, sizeof path, input); fflush(0)) {
    path[strcspn(path, "\n")] = 0;
    Contents contents = read_file(path);
    _Bool valid = is_valid(validator, &contents);
    free(contents.data);
    printf("%s: %s\n", valid ? "valid" : "invalid", path);
    status |= !valid;
  }
  exit(status);
}
