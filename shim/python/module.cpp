#include "shim/python/module.h"

#include "shim/native/call_stacks.h"
#include "shim/python/binding.h"
#include "shim/python/errand.h"
#include "shim/python/hook.h"
#include "shim/python/lease.h"
#include "shim/python/place.h"
#include "shim/python/ties.h"
#include "shim/recorder/process.h"
#include "shim/recorder/table_file.h"

namespace leasewatch::python {
namespace {

constexpr std::array kOutcomes{
    std::pair{"ABORTED", Outcome::aborted},         std::pair{"SERVER_CLOSE", Outcome::server_close},
    std::pair{"IO_ERROR", Outcome::io_error},       std::pair{"OVERFLOW", Outcome::overflow},
    std::pair{"POOL_CLOSED", Outcome::pool_closed}, std::pair{"CLOSED_UNREAD", Outcome::closed_unread}};

// For a binding that lets go of the GIL and then calls a native pool.
constinit thread_local table::StackId lent_stack = 0;

void lend_stack() {
  Session* session = Session::start();
  lent_stack = session != nullptr ? session->stacks.capture(Holder::current()) : 0;
  native::script_stack.set([] { return lent_stack; });
}

void take_stack_back() { lent_stack = 0; }

void describe_runtime(std::string_view service, Object* description) {
  shim::set_default_service(service);
  Session::describe_runtime(description);
}

void add_unseen(std::string_view client, std::string_view reason) {
  if (Session* session = Session::start(); session != nullptr) session->recorder.catalog.add_unseen(client, reason);
}

void opened(Object* connection, uint32_t fd) { Link::opened(connection, fd); }

// A hook's `before`: follows the path from the call's first argument to a leased connection.
Object* begin_use(Object* path, Object* arguments, Object* /*keywords*/) {
  Ref object = Ref::share(py.PyTuple_Size(arguments) != 0 ? py.PyTuple_GetItem(arguments, 0) : nullptr);
  for (ssize_t i = 0; i < py.PyTuple_Size(path); ++i) object = field(object, py.PyTuple_GetItem(path, i));
  Ref lease = Lease::of(object);
  if (lease == nullptr) return Ref::share(py.none).release();
  Class<Lease>::in(lease).begin_use();
  return lease.release();
}

Object* use_through(Object* /*self*/, Object* path) {
  static constinit MethodDef definition{};
  definition = raw("begin_use", begin_use, MethodDef::kArguments | MethodDef::kKeywords);
  return py.PyCFunction_NewEx(&definition, path, nullptr);
}

// The last exit handler that can count on the libraries. No thread may ask for the GIL after it.
void finish() {
  Looker::note_exit();
  Session* session = Session::current();
  if (session == nullptr) return;
  if (shim::under_run() && session->newest != nullptr) py.PyGC_Collect();
  const WithoutGil released;
  if (shim::under_run()) session->recorder.finish();
  session->looker.pause();
}

// CPython keeps pointers to these for good.
template <auto* tag, class... Definitions>
const MethodDef* kept(Definitions... definitions) {
  static constinit std::array<MethodDef, sizeof...(Definitions) + 1> table{};
  table = {definitions...};
  return table.data();
}

Object* define_pool() {
  return Class<Pool>::define("leasewatch.Pool",
                             kept<define_pool>(bind<&Pool::route>("route"), bind<&Pool::limit>("limit"),
                                               bind<&Pool::close>("close"), bind<&Pool::dropped>("dropped")));
}

Object* define_route() {
  return Class<Route>::define(
      "leasewatch.Route",
      kept<define_route>(
          bind<&Route::rename>("rename"), bind<&Route::limit>("limit"), bind<&Route::successor>("successor"),
          bind<&Route::wait>("wait"), bind<&Route::connecting>("connecting"), bind<&Route::connected>("connected"),
          bind<&Route::connect_failed>("connect_failed"), bind<&Route::count_closed_call>("count_closed_call"),
          bind<&Route::lost>("lost"), bind<&Route::close>("close"), bind<&Route::dropped>("dropped")));
}

Object* define_lease() {
  return Class<Lease>::define(
      "leasewatch.Lease",
      kept<define_lease>(bind<&Lease::give_up>("give_up"), bind<&Lease::grant>("grant"), bind<&Lease::watch>("watch"),
                         bind<&Lease::connecting>("connecting"), bind<&Lease::handshaking>("handshaking"),
                         bind<&Lease::connected>("connected"), bind<&Lease::sending>("sending"),
                         bind<&Lease::responded>("responded"), bind<&Lease::failed>("failed"),
                         bind<&Lease::blame>("blame"), bind<&Lease::release>("release"),
                         bind<&Lease::end_use>("end_use"), bind<&Lease::route>("route")));
}

const MethodDef* functions() {
  return kept<functions>(bind<&Pool::create>("new_pool"), bind<&Lease::of>("lease_of"), bind<&Lease::latest>("latest"),
                         bind<opened>("opened"), bind<tie>("tie"), bind<untie>("untie"), bind<tied>("tied"),
                         bind<install_hook>("install_hook"), bind<set_interruption_test>("set_interruption_test"),
                         raw("use_through", use_through, MethodDef::kArguments),
                         raw("claim_errand", claim_errand, MethodDef::kArguments | MethodDef::kKeywords),
                         bind<lend_stack>("lend_stack"), bind<take_stack_back>("take_stack_back"),
                         bind<describe_runtime>("describe_runtime"), bind<set_layout>("set_layout"),
                         bind<add_unseen>("add_unseen"), bind<finish>("finish"));
}

}  // namespace

Ref create_native_members() {
  Ref members = result_of(py.PyDict_New());
  const auto add = [&](const char* name, Object* value) {
    return value != nullptr && py.PyDict_SetItemString(members, name, value) == 0;
  };
  const MethodDef* none = kept<create_native_members>();
  bool whole = members != nullptr && define_hooks() && Class<Link>::define("leasewatch.Link", none) != nullptr &&
               Class<Place>::define("leasewatch.Place", none) != nullptr && add("Pool", define_pool()) &&
               add("Route", define_route()) && add("Lease", define_lease());
  for (const MethodDef* function = functions(); whole && function->name != nullptr; ++function) {
    whole = add(function->name, function_of(*function));
  }
  for (const auto& [name, outcome] : kOutcomes) {
    whole = whole && add(name, result_of(py.PyLong_FromLong(static_cast<long>(outcome))));
  }
  py.PyErr_Clear();
  return whole ? members : Ref();
}

}  // namespace leasewatch::python
