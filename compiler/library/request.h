// Finds a request's command, and checks the request against that row.
#pragma once

#include "base/attachments.h"
#include "compiler/commands/command.h"

// Fills in the call's command, operands and values, and lists the request's data.
exit_status request_read(const onnx2rtl_request *request, invocation *call, attachment_list *data);
