// An interpreter that is linked to the shared library, so that a test can choose its libc.

int Py_BytesMain(int count, char** words);

int main(int count, char** words) { return Py_BytesMain(count, words); }
