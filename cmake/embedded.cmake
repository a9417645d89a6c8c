# Files that the program copies into packages are linked into it, so it runs from anywhere.
file(GLOB_RECURSE EMBEDDED_FILES CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  hw/* runtime/* sim/ship/* report/assets/* codegen/boards/templates/* codegen/package/templates/*
  codegen/bitstream/templates/*)
set(EMBEDDED_SOURCE ${PROJECT_BINARY_DIR}/generated/embedded_files.c)
set(blobs "")
set(rows "")
foreach(path IN LISTS EMBEDDED_FILES)
  string(MD5 hash ${path})
  set(symbol embedded_${hash})
  string(APPEND blobs "extern const char ${symbol}[], ${symbol}_end[];\n"
    "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${PROJECT_SOURCE_DIR}/${path}\\\"\\n"
    "${symbol}_end: .byte 0\\n.popsection\");\n")
  string(APPEND rows "    {\"${path}\", ${symbol}, ${symbol}_end},\n")
endforeach()
file(CONFIGURE OUTPUT ${EMBEDDED_SOURCE} @ONLY CONTENT
  "#include \"base/embedded.h\"\n@blobs@const embedded_file embedded_files[] = {\n@rows@    {0}};\n")
list(TRANSFORM EMBEDDED_FILES PREPEND ${PROJECT_SOURCE_DIR}/)
set_source_files_properties(${EMBEDDED_SOURCE} PROPERTIES OBJECT_DEPENDS "${EMBEDDED_FILES}")
