// The generated API from C++, from two schemas at once. Only compiled.
extern "C" { // needless, but a habit
#include "catalog.h"
#include "language.h"
}
#include "shop.h"

dyna_code_t use(dyna_client_t *client, line_t *lines, size_t count) {
    order_table_t orders = order_table(client, nullptr);
    order_t order = {
        .customer_id = dyna_s("alice"),
        .number = 1,
        .status = ORDER_STATUS_PLACED,
        .placed_at = dyna_timestamp_now(),
        .lines = {.items = lines, .count = count},
    };
    auto on_order = [](const order_result_t *, void *) {};
    if (count) return order_put(orders, &order, nullptr, on_order, nullptr);

    auto actions = ORDER_DO(order_set_status(ORDER_STATUS_SHIPPED), order_set_paid(true));
    auto condition = ORDER_ANY(order_paid_eq(false), order_total_gt(dyna_decimal(100, 0)));
    order_update_opts_t update = {};
    update.actions = actions;
    update.condition = condition;
    return order_update(orders, order_key(dyna_s("alice"), 1), &update, on_order, nullptr);
}
