#pragma once

#include <memory>
#include <string>

#include "daemon/backend/backend.h"
#include "daemon/ingest/ingester.h"
#include "daemon/outside/observer.h"
#include "daemon/store/store.h"

namespace tracectl {

// A run that a node lacks is a user's mistake, unless a peer asks on behalf of a cluster.
enum class Asker { kUser, kPeer };

// Answers for this node alone. The pointers are borrowed.
std::unique_ptr<Backend> NewLocalBackend(const Store* store, Ingester* ingester, Observer* observer,
                                         std::string host, Asker asker);

}  // namespace tracectl
