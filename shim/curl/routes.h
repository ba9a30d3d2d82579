#pragma once

#include "shim/curl/handles.h"

namespace leasewatch::curl {

// The pool that the handle takes its connections from now.
inline Pool& pool_of(Easy& easy) {
  if (easy.share != nullptr && easy.share->connections) return easy.share->pool;
  return easy.multi != nullptr ? easy.multi->pool : easy.own_pool;
}

void open_pool(Pool& pool, const Library& library, Session& session, table::StackId made_at);
void close_pool(const Pool& pool);

// Its route is 0 unless the origin is one of HTTP's.
const RouteMemo& route_to(Easy& easy, Session& session, const native::Origin& origin, Value port);

native::Origin origin_of_url_handle(const Library& library, void* url);

}  // namespace leasewatch::curl
