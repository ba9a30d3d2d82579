#pragma once

// The table's pools and routes for libcurl's handles.

#include "shim/curl/handles.h"

namespace leasewatch::curl {

// The pool that the handle takes its connections from now.
inline Pool& pool_of(Easy& easy) {
  if (easy.share != nullptr && easy.share->connections) return easy.share->pool;
  return easy.multi != nullptr ? easy.multi->pool : easy.own_pool;
}

void open_pool(Pool& pool, const Library& library, Session& session, table::StackId made_at);
void close_pool(const Pool& pool);

// The route of the URL that the application has set, and of the one that a redirect has led to, in the handle's pool.
Route first_route(Easy& easy, Session& session);
Route redirected_route(Easy& easy, Session& session);

}  // namespace leasewatch::curl
