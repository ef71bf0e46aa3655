package lua

// CompilePlainly leaves constructors and globals to the interpreter.
var CompilePlainly = compilePlainly
