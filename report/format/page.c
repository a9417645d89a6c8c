#include "report/format/page.h"

#include "base/embedded.h"

// '<' occurs only within strings, and without it no name can end the script element.
static int append_escaped(const char *bytes, size_t length, void *out) {
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<')
            text_print(out, "\\u003c");
        else
            text_append(out, &bytes[i], 1);
    }
    return 0;
}

void page_print(text *out, const json_t *document) {
    text_line(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">");
    text_line(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">");
    text_line(out, "<title>onnx2rtl</title>\n<link rel=\"icon\" href=\"data:,\">");
    text_line(out, "<style>\n%s</style>", embedded_find("report/assets/page.css")->bytes);
    text_line(out, "<body>\n<noscript>This page needs JavaScript.</noscript>");
    text_print(out, "<script id=\"data\" type=\"application/json\">");
    json_dump_callback(document, append_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(7));
    text_line(out, "</script>\n<script>\n\"use strict\";");
    const char *const scripts = "report/assets/scripts/";
    for (const embedded_file *file = embedded_next(scripts, NULL); file;
         file = embedded_next(scripts, file))
        text_line(out, "%s", file->bytes);
    text_line(out, "showPage(JSON.parse(document.getElementById(\"data\").textContent));");
    text_line(out, "</script>\n</html>");
}
