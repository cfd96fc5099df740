/* <dynaloop.hpp> on the fake. It is one file because each C++ file is slow to compile. */
#include "catalog.h"
#include "shop.h"
#include "support/test.h"
#undef fail // a macro of Check, and a member of the standard streams

#include <atomic>
#include <dynaloop.hpp>
#include <dynaloop/testing.h>
#include <poll.h>
#include <sstream>
#include <thread>
#include <vector>

using dynaloop::call;
using namespace std::literals;

namespace {

// A coroutine that starts at once, and whose frame is destroyed with this object.
struct Task {
    struct promise_type {
        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
    explicit Task(std::coroutine_handle<> started) : handle(started) {}
    Task(Task &&other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
    ~Task() {
        if (handle) handle.destroy();
    }
    std::coroutine_handle<> handle;
};

// One that frees itself when it ends, on whichever thread that is.
struct Detached {
    struct promise_type {
        Detached get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};

order_t order(int32_t number) {
    return {.customer_id = "alice",
            .number = number,
            .status = ORDER_STATUS_PLACED,
            .placed_at = dyna_timestamp(2026, 1, 1, 0, 0, 0),
            .total = dyna_decimal(number, 0)};
}

struct Shop {
    explicit Shop(bool threaded = false) {
        if (!threaded) REQUIRE_OK(dyna_loop_new(dynaloop::out(loop)));
        dyna_client_opts_t opts{.hedge_after_ms = DYNA_NO_TIMEOUT};
        REQUIRE_OK(dyna_test_client(dynaloop::out(client), &fake,
                                    threaded ? nullptr : dyna_loop_uv(loop.get()), &opts));
        REQUIRE_NO_ERROR(call<shop_create_table_future>(
                             client.get(), nullptr, {.wait = true, .stream = DYNA_VIEW_NEW_AND_OLD_IMAGES})
                             .get()
                             ->error);
        orders = order_table(client.get(), nullptr);
        std::vector<order_t> five{order(1), order(2), order(3), order(4), order(5)};
        REQUIRE_NO_ERROR(call<order_batch_put_future>(orders, five).get()->error);
    }

    template <class Done> void run_until(Done done) {
        while (!done()) {
            pollfd watched{dyna_loop_fd(loop.get()), POLLIN, 0};
            poll(&watched, 1, dyna_loop_timeout(loop.get()));
            dyna_loop_step(loop.get());
        }
    }
    void run(const Task &task) {
        run_until([&] { return task.handle.done(); });
    }
    void hold_next_reply() { REQUIRE_OK(call<dyna_fake_inject>(fake, {.kind = DYNA_FAKE_HOLD})); }
    void run_until_held() {
        run_until([this] { return dyna_fake_held(fake) == 1; });
    }
    dyna_table_t locks() const { return dyna_table(client.get(), "Shop", "pk", "sk"); }

    dynaloop::loop loop;
    dynaloop::client client;
    dyna_fake_t *fake = nullptr;
    order_table_t orders;
};

const order_key_t first = order_key("alice", 1);

} // namespace

// ---- Values ----

static_assert(std::is_trivial_v<dyna_str_t> && std::is_standard_layout_v<dyna_str_t> &&
              std::is_aggregate_v<order_t>);
static_assert(std::is_convertible_v<std::string &, dyna_str_t> &&
              !std::is_convertible_v<std::string, dyna_str_t>);
static_assert(dynaloop::ms(2s) == 2000 && dynaloop::ms(1001us) == 2 && dynaloop::ms(0s) == 1 &&
              dynaloop::ms(-1s) == 1);
static_assert(dynaloop::ms(1.5s) == 1500 && dynaloop::ms(std::chrono::hours::max()) == DYNA_NO_TIMEOUT);

TEST(strings_spans_and_times_go_in_and_come_out) {
    Shop shop;
    std::string customer = "boab";
    std::vector<line_t> lines{{.sku = "p\0n"sv, .quantity = 2}, {.sku = std::string_view(), .quantity = 3}};
    auto noon = std::chrono::sys_days(std::chrono::year(2026) / 10 / 31) + 12h + 1234567ns;
    order_t placed = order(7);
    placed.customer_id = customer;
    placed.placed_at = dynaloop::timestamp(noon);
    placed.lines = dynaloop::list(lines);
    REQUIRE_NO_ERROR(call<order_put_future>(shop.orders, placed, {.if_not_exists = true}).get()->error);

    auto found = call<order_get_future>(shop.orders, order_key(customer, 7)).get();
    shop.client.reset();
    shop.loop.reset();
    REQUIRE(std::string(found->item->customer_id) == customer && found->item->customer_id == customer);
    REQUIRE(found->item->customer_id != "bo" && found->item->customer_id == placed.customer_id);
    REQUIRE(dynaloop::to_chrono(found->item->placed_at) == noon - 67ns);
    std::ostringstream text;
    for (const line_t &line : dynaloop::span(found->item->lines)) text << line.sku << line.quantity;
    REQUIRE(text.str() == "p\0n23"sv);

    REQUIRE(!dynaloop::timestamp(std::chrono::sys_seconds::max()).set);
    REQUIRE(dynaloop::to_chrono(dynaloop::duration(-90min)) == -90min);
    REQUIRE(dynaloop::to_chrono(dynaloop::time_of_day(13h)) == 13h && !dynaloop::time_of_day(25h).set);
    std::chrono::sys_days day = std::chrono::year(1969) / 7 / 20;
    REQUIRE(dyna_date_compare(dynaloop::date(day), dyna_date(1969, 7, 20)) == 0);
    REQUIRE(dynaloop::to_chrono(dyna_date(1969, 7, 20)) == day);
    std::vector<std::byte> none;
    REQUIRE(dynaloop::bytes(none).ptr && dynaloop::span(dynaloop::bytes(customer))[3] == std::byte{'b'});
}

// ---- Callables ----

TEST(a_callable_is_destroyed_once_its_call_has_ended_or_is_refused) {
    Shop shop;
    auto number = std::make_shared<int>(0);
    auto move_only = [&] {
        return [own = std::make_unique<std::shared_ptr<int>>(number)](const order_result_t &result) {
            **own = result.item->number;
        };
    };
    REQUIRE_CODE(call<order_get>(shop.orders, order_key(nullptr, 1), move_only()), DYNA_E_KEY_FORMAT, "");
    REQUIRE(number.use_count() == 1);
    REQUIRE_OK(call<order_get>(shop.orders, order_key("alice", 4), {.consistent = true}, move_only()));
    REQUIRE(number.use_count() == 2);
    shop.run_until([&] { return *number == 4; });
    REQUIRE(number.use_count() == 1);

    REQUIRE_OK(call<order_query>(shop.orders, order_pk("alice"), {.page_size = 2},
                                 [number, seen = 0](const order_page_t &page) mutable {
                                     seen += static_cast<int>(page.count);
                                     if (page.last) *number = seen;
                                 }));
    shop.run_until([&] { return number.use_count() == 1; });
    REQUIRE(*number == 5);

    REQUIRE_OK(call<order_scan>(shop.orders, {.page_size = 2}, [number](const order_page_t &page) {
        *number += static_cast<int>(page.count);
        return DYNA_STOP;
    }));
    shop.run_until([&] { return number.use_count() == 1; });
    REQUIRE(*number == 7);

    REQUIRE_OK(call<dyna_client_drain>(shop.client.release(), 0, [number] { *number = 0; }));
    shop.loop.reset();
    REQUIRE(*number == 0 && number.use_count() == 1);
    REQUIRE_OK(call<dyna_client_close>(shop.client.release(), [number] { *number = 1; }));
    REQUIRE(*number == 0 && number.use_count() == 1);
}

TEST(a_verb_may_take_several_callables) {
    Shop shop;
    cart_table_t carts = cart_table(shop.client.get(), nullptr);
    auto added = std::make_shared<int64_t>(3);
    auto add = [added](cart_t &cart, dyna_arena_t *) { return (cart.items += *added) > 0; };
    dynaloop::result<cart_result_t> kept;
    REQUIRE_OK(call<cart_modify>(carts, cart_key("bob"), {.create = true}, add,
                                 [&](const cart_result_t &result) { kept = dynaloop::result(result); }));
    shop.run_until([&] { return kept.get(); });
    REQUIRE(kept->item->items == 3);
    REQUIRE(call<cart_modify_future>(carts, cart_key("bob"), add).get()->item->items == 6);
    REQUIRE(added.use_count() == 2);

    // The callable of a future that is dropped lives until the call has ended.
    (void)call<cart_modify_future>(carts, cart_key("bob"), add);
    REQUIRE(added.use_count() == 3);
    shop.run_until([&] { return added.use_count() == 2; });
}

TEST(a_steady_stream_of_awaits_and_small_callables_allocates_nothing) {
    Shop shop;
    // The fake allocates for each request, so the count is compared with that of the C call.
    auto allocations_of = [&](auto get) {
        get();
        size_t before = test_allocations();
        for (int i = 0; i < 10; i++) get();
        return test_allocations() - before;
    };
    bool done = false;
    auto wait = [&](dyna_code_t code) {
        REQUIRE_OK(code);
        shop.run_until([&] { return std::exchange(done, false); });
    };
    order_cb in_c = [](const order_result_t *, void *flag) { *static_cast<bool *>(flag) = true; };
    auto await = [](order_table_t orders) -> Task {
        REQUIRE((co_await call<order_get_future>(orders, first))->item);
    };
    size_t plain = allocations_of([&] { wait(order_get(shop.orders, first, nullptr, in_c, &done)); });
    REQUIRE(allocations_of([&] {
                wait(call<order_get>(shop.orders, first, [&done](auto &) { done = true; }));
            }) <= plain);
    REQUIRE(allocations_of([&] { shop.run(await(shop.orders)); }) <= plain);
}

#if __cpp_exceptions
TEST(an_exception_from_a_callable_never_unwinds_through_the_library) {
    Shop shop;
    std::set_terminate([] { _Exit(0); });
    REQUIRE_OK(call<order_get>(shop.orders, first, [](auto &) { throw 1; }));
    try {
        shop.run_until([] { return false; });
    } catch (int) {
        REQUIRE_MSG(false, "the exception crossed the library");
    }
}
#endif

// ---- Coroutines ----

static Task shop_around(Shop &shop) {
    auto second = call<order_get_future>(shop.orders, order_key("alice", 2), {.consistent = true});
    REQUIRE((co_await order_get_future(shop.orders, first, nullptr))->item->number == 1);
    REQUIRE((co_await second)->item->number == 2);
    auto again = co_await second;
    REQUIRE_ERROR(again->error, DYNA_E_MISUSE, "awaited or moved");
    auto refused = co_await call<order_get_future>(shop.orders, order_key(nullptr, 1));
    REQUIRE(refused->error && !refused->item);
    auto blocked = call<order_get_future>(shop.orders, first).get();
    REQUIRE_ERROR(blocked->error, DYNA_E_MISUSE, "inside a callback");

    dynaloop::transaction tx(dyna_tx_new(shop.client.get()));
    dyna_step_t taken = call<order_tx_put>(tx.get(), shop.orders, order(1), {.if_not_exists = true});
    auto sent = co_await call<dyna_tx_send_future>(tx.release());
    REQUIRE(dyna_tx_reason(sent.get(), taken) == DYNA_REASON_CONDITION_FAILED);

    auto read =
        call<order_query_future>(shop.orders, order_pk("alice"), {.descending = true, .page_size = 2});
    std::vector<dynaloop::page<order_page_t>> kept;
    while (auto page = co_await read.next()) kept.push_back(page);
    int digits = 0;
    for (const auto &page : kept)
        for (const order_t &item : page) digits = digits * 10 + item.number;
    REQUIRE(digits == 54321 && kept.back()->last && !kept.back()->error);

    auto unread = call<order_query_future>(shop.orders, order_pk(nullptr));
    auto failure = co_await unread.next();
    REQUIRE(failure && failure->error && failure->last && failure.begin() == failure.end());
    auto end = co_await unread.next();
    REQUIRE(!end);

    auto left = call<order_scan_future>(shop.orders, {.page_size = 1});
    REQUIRE((co_await left.next())->count == 1);
}

TEST(a_coroutine_awaits_results_errors_and_pages) {
    Shop shop;
    shop.run(shop_around(shop));
}

static Task fill_cart(cart_table_t carts, std::shared_ptr<int> items) {
    auto filling =
        call<cart_modify_future>(carts, cart_key("bob"), {.create = true},
                                 [items](cart_t &cart, dyna_arena_t *) { return (cart.items += *items) > 0; })
            .cancel_on({});
    auto filled = co_await filling;
    auto add = [items](cart_t &cart, dyna_arena_t *) { return (cart.items += *items) > 0; };
    auto refilled = co_await call<cart_modify_future>(carts, cart_key("bob"), add);
    auto emptied = co_await call<cart_modify_future>(
        carts, cart_key("bob"), [&](cart_t &cart, dyna_arena_t *) { return (cart.items -= *items) > 0; });
    REQUIRE(filled->item->items == 3 && refilled->item->items == 6 && emptied->item->items == 3);
}

TEST(the_captures_of_an_awaited_callable_are_destroyed_once) {
    Shop shop;
    auto items = std::make_shared<int>(3);
    shop.run(fill_cart(cart_table(shop.client.get(), nullptr), items));
    REQUIRE(items.use_count() == 1);
}

static Task get_first(Shop &shop, std::stop_token stop, dyna_code_t &code) {
    auto result = co_await call<order_get_future>(shop.orders, first).cancel_on(std::move(stop));
    code = result->error ? result->error->code : DYNA_OK;
}

TEST(a_stop_cancels_from_any_thread) {
    Shop shop;
    std::stop_source source;
    dyna_code_t code = DYNA_OK;
    shop.hold_next_reply();
    Task waiting = get_first(shop, source.get_token(), code);
    shop.run_until_held();
    std::jthread stopper([&] { source.request_stop(); });
    // Enough calls that the client moves its slots while the other thread looks for one.
    std::vector<dynaloop::future<order_result_t>> others;
    others.reserve(100);
    for (int i = 0; i < 100; i++) others.push_back(call<order_get_future>(shop.orders, first));
    shop.run(waiting);
    REQUIRE(code == DYNA_E_CANCELLED);
    for (auto &other : others) REQUIRE_NO_ERROR(other.get()->error);

    REQUIRE_ERROR(call<order_put_future>(shop.orders, order(9)).cancel_on(source.get_token()).get()->error,
                  DYNA_E_CANCELLED, "");
    REQUIRE(dyna_fake_count(shop.fake, "Shop") == 5);
}

TEST(the_stop_of_an_ended_call_neither_cancels_nor_shields_the_next) {
    Shop shop;
    auto ended = call<order_get_future>(shop.orders, first);
    dyna_op_t stale = ended.op(), op;
    REQUIRE_NO_ERROR(ended.get()->error);
    std::stop_source source;
    source.request_stop();
    auto next = call<order_get_future>(shop.orders, first);
    dynaloop::cancellation late(source.get_token(), stale);
    REQUIRE(next.op().slot == stale.slot && !next.get()->error);

    shop.hold_next_reply();
    dyna_code_t code = DYNA_OK;
    REQUIRE_OK(call<order_get>(shop.orders, first, {.call = {.op = &op}},
                               [&](auto &result) { code = result.error->code; }));
    dynaloop::cancellation wanted(source.get_token(), op), later(source.get_token(), stale);
    shop.run_until([&] { return code == DYNA_E_CANCELLED; });
}

TEST(destroying_a_suspended_coroutine_cancels_its_call) {
    Shop shop;
    dyna_code_t code = DYNA_E_MISUSE;
    shop.hold_next_reply();
    {
        Task waiting = get_first(shop, {}, code);
        shop.run_until_held();
    }
    // The future outlives this coroutine, and must not resume it.
    auto named = call<order_get_future>(shop.orders, first);
    [](auto &future) -> Task { (void)co_await future; }(named);
    REQUIRE_NO_ERROR(named.get()->error);

    // A drain would wait for the held reply if its call went on.
    dyna_client_drain(shop.client.release(), 0, nullptr, nullptr);
    shop.loop.reset();
    REQUIRE(code == DYNA_E_MISUSE);
}

static Detached count_orders(Shop &shop, std::atomic<size_t> &total, std::atomic<int> &done) {
    total += (co_await call<order_get_future>(shop.orders, first))->item != nullptr;
    auto read = call<order_query_future>(shop.orders, order_pk("alice"), {.page_size = 2});
    while (auto page = co_await read.next()) total += page->count;
    done++;
}

TEST(coroutines_move_to_the_thread_of_a_client_that_has_one) {
    std::atomic<size_t> total = 0;
    std::atomic<int> done = 0;
    Shop shop(true);
    for (int i = 0; i < 200; i++) count_orders(shop, total, done);
    while (done < 200) std::this_thread::yield();
    REQUIRE(total == 200 * 6);

    std::stop_source source;
    shop.hold_next_reply();
    std::jthread stopper([&] {
        while (!dyna_fake_held(shop.fake)) std::this_thread::yield();
        source.request_stop();
    });
    REQUIRE_ERROR(call<order_get_future>(shop.orders, first).cancel_on(source.get_token()).get()->error,
                  DYNA_E_CANCELLED, "");
}

// ---- Leases ----

TEST(a_lease_is_released_by_its_owner_or_by_the_future_that_nobody_awaited) {
    struct Watcher {
        void on_lost(dyna_lease_t *, dyna_lease_end_t why) { releases += why == DYNA_LEASE_RELEASED; }
        int releases = 0;
    } watcher;
    dynaloop::lease outlives_the_client;
    Shop shop;
    dyna_lock_opts_t opts{
        .lease_ms = dynaloop::ms(1min), .hook_ctx = &watcher, .on_lost = dynaloop::hook<&Watcher::on_lost>};
    {
        dynaloop::lease held = call<dyna_lock_acquire_future>(shop.locks(), "job", opts).get();
        dynaloop::lease moved = std::move(held),
                        other = call<dyna_lock_try_future>(shop.locks(), "job").get();
        REQUIRE(moved.held() && moved.fence() > 0 && !other.held() && !other.error());
    }
    shop.run_until([&] { return watcher.releases == 1; });
    {
        auto unseen = call<dyna_lock_acquire_future>(shop.locks(), "other job", opts);
        shop.run_until([&] { return unseen.ready(); });
    }
    shop.run_until([&] { return watcher.releases == 2; });
    outlives_the_client = call<dyna_lock_acquire_future>(shop.locks(), "third job").get();
    REQUIRE(outlives_the_client.held());
}

TEST(an_election_calls_member_functions_and_ends_on_a_stop) {
    struct Leader {
        void on_elected(dyna_lease_t *lease) { fence = dyna_lease_fence(lease), stop.request_stop(); }
        void on_deposed(dyna_lease_t *, dyna_lease_end_t) { terms++; }
        Task run(dyna_table_t locks) {
            dyna_elect_opts_t opts{.hook_ctx = this,
                                   .on_elected = dynaloop::hook<&Leader::on_elected>,
                                   .on_deposed = dynaloop::hook<&Leader::on_deposed>};
            auto ended = co_await call<dyna_elect_future>(locks, "job", opts).cancel_on(stop.get_token());
            REQUIRE_ERROR(ended->error, DYNA_E_CANCELLED, "");
        }
        std::stop_source stop;
        int64_t fence = 0, terms = 0;
    } leader;
    Shop shop;
    shop.run(leader.run(shop.locks()));
    REQUIRE(leader.terms == 1 && leader.fence > 0);
    REQUIRE(call<dyna_lock_try_future>(shop.locks(), "job").get().fence() > leader.fence);
}

static Task work_in_a_group(Shop &shop, size_t &seen) {
    auto changes = call<order_read_changes_future>(
        shop.orders, {.group = {.name = "mail", .table = shop.locks(), .lease_ms = dynaloop::ms(1min)}});
    while (auto page = co_await changes.next()) {
        REQUIRE(!page->error && dyna_lease_held(page->lease));
        for (const order_change_t &change : page) seen += change.after->customer_id == "alice";
    }
}

TEST(destroying_the_coroutine_of_a_worker_ends_its_part_in_the_group) {
    Shop shop;
    size_t seen = 0;
    {
        Task worker = work_in_a_group(shop, seen);
        shop.run_until([&] { return seen == 5; });
    }
    shop.run_until([&] { return dyna_client_stats(shop.client.get()).calls == 0; });
}

// ---- Verbs with other kinds of argument ----

static Task look_after_the_table(Shop &shop) {
    std::vector<dyna_tag_t> tags{{"team", "shop"}, {"stage", "test"}};
    const char *unwanted[] = {"team"};
    std::string name = "Shop";
    auto tagged = co_await call<dyna_tag_table_future>(shop.client.get(), name, tags);
    auto untagged = co_await call<dyna_untag_table_future>(shop.client.get(), name, unwanted);
    auto left = co_await call<dyna_list_tags_future>(shop.client.get(), name);
    REQUIRE(!tagged->error && !untagged->error && left->count == 1 && left->tags[0].key == "stage"sv);

    dynaloop::actions damage(dyna_remove(dyna_path("bystatuspk")));
    dyna_item_key_t key{dyna_value_s("CUSTOMER#alice"), dyna_value_s("ORDER#000002")};
    auto damaged = co_await call<dyna_update_future>(shop.locks(), key, {.actions = damage});
    REQUIRE_NO_ERROR(damaged->error);
    size_t mended = 0;
    auto backfill = call<order_backfill_future>(shop.orders, {.segments = 2, .page_size = 2});
    while (auto page = co_await backfill.next()) {
        REQUIRE_NO_ERROR(page->error);
        mended += page->count;
    }
    REQUIRE(mended == 1);

    dynaloop::writer writer;
    auto writing = call<dyna_writer_new_future>(dynaloop::out(writer), shop.client.get(), {}, nullptr);
    REQUIRE_OK(call<order_writer_put>(writer.get(), shop.orders, order(6)));
    writer.reset();
    auto written = co_await writing;
    std::array keys{order_key("alice", 6), order_key("alice", 7)};
    dynaloop::batch batch(dyna_batch_new(shop.client.get(), nullptr));
    REQUIRE(call<order_batch_add_get>(batch.get(), shop.orders, keys) == 0);
    auto found = co_await call<dyna_batch_send_future>(batch.release());
    REQUIRE(!written->error && call<order_batch_item>(*found, 0) && !call<order_batch_item>(*found, 1));
}

TEST(tags_a_backfill_and_the_bulk_writer_are_awaited) {
    Shop shop;
    shop.run(look_after_the_table(shop));
}

TEST(vectors_go_in_as_ranges_and_an_action_owns_its_floats) {
    Shop shop;
    REQUIRE_NO_ERROR(call<catalog_create_table_future>(shop.client.get(), nullptr).get()->error);
    product_table_t products = product_table(shop.client.get(), nullptr);
    std::vector<float> east{1, 0, 0}, north{0, 1, 0};
    for (const char *sku : {"a", "b", "c"}) {
        product_t product{.sku = sku,
                          .store = "CH",
                          .title = "",
                          .shelf = SHELF_TOYS,
                          .price = *sku,
                          .embedding = dynaloop::list(east)};
        REQUIRE_NO_ERROR(call<product_put_future>(products, product).get()->error);
    }
    dynaloop::actions turn(call<product_set_embedding>(std::vector(north)));
    REQUIRE_NO_ERROR(call<product_update_future>(products, product_key("b"), {.actions = turn}).get()->error);

    auto filter = product_shelf_eq(SHELF_TOYS) && product_price_gt('a') && product_price_le('c');
    auto found =
        call<product_similar_search_future>(products, "CH", dynaloop::list(north), {.filter = filter}).get();
    REQUIRE_NO_ERROR(found->error);
    std::string skus;
    for (const product_t &product : dynaloop::span(*found)) skus += product.sku;
    REQUIRE(skus == "bc" && found->scores[0] == 0);
}

// ---- Expressions ----

using Filter = dynaloop::condition<order_condition_t>;
using Changes = dynaloop::actions<order_action_t>;
static_assert(std::is_convertible_v<Filter &, order_condition_t> &&
              !std::is_convertible_v<Filter, order_condition_t>);
static_assert(std::is_convertible_v<Changes &, order_actions_t> &&
              !std::is_convertible_v<Changes, order_actions_t>);
static_assert(!std::is_convertible_v<Changes &, cart_actions_t> &&
              !std::is_convertible_v<Filter &, cart_condition_t>);
static_assert(!dynaloop::detail::joinable<order_condition_t, cart_condition_t>);

// All that the operands point to is freed before the result is used.
static std::pair<Filter, Changes> from_locals() {
    std::string city(40, 'c'), name(40, 'n'), text = "size(?) > ? AND Paid = ?";
    std::vector<dyna_str_t> cities{city, "Bern"};
    auto address = std::make_unique<address_t>(address_t{.street = name, .city = city});
    auto holes = ORDER_HOLES(order_hole(order_lines_path()), order_literal(dyna_value_int(2)),
                             order_literal(dyna_value_str(name)));
    Filter filter = (order_ship_to_city_eq(city) || call<order_ship_to_city_in>(cities)) &&
                    !order_text(text.c_str(), holes);
    filter &= order_where(dyna_exists(dyna_path_name(name)));
    filter |= !(order_ship_to_eq(address.get()) && order_number_between(1, 2));
    Changes changes(order_set_ship_to(address.get()), call<order_add_tags>(cities));
    changes += order_set_tracking_number(name);
    Filter copy = filter;
    return {std::move(copy), std::move(changes)};
}

static dyna_code_t render(const Filter &filter, const Changes &changes, std::string &json) {
    dynaloop::arena arena(dyna_arena_new());
    dyna_str_t text{};
    if (!arena) return DYNA_E_NO_MEMORY;
    dyna_code_t code = call<order_update_render>(
        order_table(nullptr, nullptr), first, {.actions = changes, .condition = filter}, arena.get(), &text);
    json = text;
    return code;
}

TEST(expressions_own_all_that_their_operands_point_to) {
    auto [filter, changes] = from_locals();
    std::string json, city(40, 'c'), name(40, 'n');
    REQUIRE_OK(render(filter, changes, json));
    REQUIRE_CONTAINS(json,
                     "((#n0.#n5 = :v5 OR #n0.#n5 IN (:v5, :v6)) AND NOT (size(#n6) > :v7 AND #n7 = :v2) AND "
                     "attribute_exists(#n8) OR NOT ((#n0 = :v0 OR ");
    REQUIRE_CONTAINS(json, ") AND #n11 BETWEEN :v10 AND :v7))");
    REQUIRE_CONTAINS(json, (R"("#n8":")" + name).c_str());
    REQUIRE_CONTAINS(json, (R"({"SS":[")" + city + R"(","Bern"]})").c_str());
    REQUIRE_CONTAINS(json, (R"({"Street":{"S":")" + name + R"("},"City":{"S":")" + city).c_str());
}

TEST(expressions_select_what_their_operators_say) {
    Shop shop;
    auto count = [&](const Filter &filter) {
        return call<order_query_count_future>(shop.orders, order_pk("alice"), {.filter = filter})
            .get()
            ->count;
    };
    auto above = [](int total) { return order_total_gt(dyna_decimal(total, 0)); };
    Filter middle = above(1) && !above(4), steps;
    REQUIRE(count(middle) == 3 && count(!middle) == 2 && count(middle || above(4)) == 4 &&
            count(middle) == 3);
    REQUIRE(count(steps) == 5 && count(steps |= above(4)) == 1 && count(steps |= !above(2)) == 3);
    REQUIRE(count(steps &= middle) == 1 && count(steps &= steps) == 1);
}

TEST(running_out_of_memory_is_an_error_and_never_a_weaker_expression) {
    static std::string whole;
    auto [filter, changes] = from_locals();
    REQUIRE_OK(render(filter, changes, whole));
    test_fail_each_allocation(
        [](void *) {
            auto [filter, changes] = from_locals();
            std::string json;
            dyna_code_t code = render(filter, changes, json);
            REQUIRE(code == DYNA_OK ? json == whole : code == DYNA_E_NO_MEMORY && test_allocation_failed());
        },
        nullptr);
}

TEST(running_out_of_memory_for_a_callable_is_an_error) {
    test_fail_each_allocation(
        [](void *) {
            // Without a client the verbs refuse, so all that is allocated is for the callable and the future.
            cart_table_t carts = cart_table(nullptr, nullptr);
            auto alive = std::make_shared<int>();
            auto change = [alive](auto &...) { return true; };
            dyna_code_t code = call<cart_modify>(carts, cart_key("bob"), change, [](auto &) {});
            auto result = call<cart_modify_future>(carts, cart_key("bob"), change).get();
            REQUIRE(code != DYNA_OK && result->error && alive.use_count() == 2);
            REQUIRE(test_allocation_failed() || (code != DYNA_E_NO_MEMORY && result->error->code == code));
        },
        nullptr);
}
