/* Writes to items whose discriminator, sets or index keys another client has spelled its own way. */
#include "support/results.h"
#include "theirs.h"

#define CAPITALS "0F8FAD5B-D9CB-469F-A165-70867728950E"
#define SMALL "0f8fad5b-d9cb-469f-a165-70867728950e"

static test_rig_t rig;
static th_thing_table_t things;
static th_job_table_t jobs;

static void open_table(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    things = th_thing_table(rig.client, rig.table);
    jobs = th_job_table(rig.client, rig.table);
}

static void close_table(void) {
    test_drop_results();
    test_rig_close(&rig);
}

/* The members are DynamoDB JSON with ' for ". */
static void store(const char *key, const char *members) {
    char json[1024];
    snprintf(json, sizeof json, "{%s,%s}", key, members);
    for (char *at = json; *at; at++)
        if (*at == '\'') *at = '"';
    test_store(&rig, json);
}

#define THING "'pk':{'S':'THINGS'},'sk':{'S':'THING#001'},'Number':{'N':'1'}"
#define JOB "'pk':{'S':'JOB#a'},'sk':{'S':'JOB'},'Name':{'S':'a'}"

static const th_thing_t *get_thing(void) {
    const th_thing_result_t *result = RESULT(th_thing, th_thing_get_future(things, th_thing_key(1), NULL));
    REQUIRE_NO_ERROR(result->error);
    return result->item;
}

static void update_thing(th_thing_actions_t actions) {
    SUCCEEDS(th_thing_update_future(things, th_thing_key(1), &(th_thing_update_opts_t){.actions = actions}));
}

static void update_job(th_job_actions_t actions, bool upsert) {
    SUCCEEDS(th_job_update_future(jobs, th_job_key(dyna_s("a")),
                                  &(th_job_update_opts_t){.actions = actions, .upsert = upsert}));
}

static dyna_str_t of_job(const char *attribute) {
    return test_attribute(test_stored(&rig, "JOB#a", "JOB"), attribute);
}

TEST_LOOP(a_null_discriminator_is_a_missing_one, 3) {
    open_table();
    store(THING, "'_type':{'NULL':true}");
    const th_thing_t *thing = get_thing();
    if (_i == 0) SUCCEEDS(th_thing_put_future(things, thing, &(th_thing_put_opts_t){.if_exists = true}));
    if (_i == 1) update_thing(TH_THING_DO(th_thing_add_count(1)));
    if (_i == 2) {
        SUCCEEDS(th_thing_delete_future(things, th_thing_key(1), NULL));
        REQUIRE(!get_thing());
    } else {
        REQUIRE_STR(test_attribute(test_stored(&rig, "THINGS", "THING#001"), "_type"), "THING");
    }
    close_table();
}

TEST(a_set_holds_a_value_once_in_however_many_spellings) {
    open_table();
    store(THING, "'Refs':{'SS':['" CAPITALS "']},'Prices':{'SS':['1.50','002']},"
                 "'Singles':{'NS':['0.10000000149011612']}");
    dyna_uuid_t ids[2] = {{.bytes = {0}}, {.bytes = {1}}};
    REQUIRE_OK(dyna_uuid_parse(ids, dyna_s(SMALL)));
    dyna_decimal_t prices[] = {dyna_decimal(15, 1), dyna_decimal(2, 0)};
    float single = 0.1F;
    update_thing(TH_THING_DO(th_thing_add_refs(ids, 1), th_thing_add_prices(prices, 2),
                             th_thing_add_singles(&single, 1)));
    th_thing_t thing = *get_thing();
    REQUIRE(thing.refs.count == 1 && thing.prices.count == 2 && thing.singles.count == 1);

    thing.refs = (th_uuid_set_t){.items = ids, .count = 2};
    SUCCEEDS(th_thing_put_future(things, &thing, NULL));
    REQUIRE(dyna_item_get(test_stored(&rig, "THINGS", "THING#001"), "Prices")->as.list.count == 4);
    update_thing(TH_THING_DO(th_thing_delete_from_refs(ids, 1), th_thing_delete_from_prices(prices, 2),
                             th_thing_delete_from_singles(&single, 1)));
    thing = *get_thing();
    REQUIRE(thing.refs.count == 1 && !thing.prices.count && !thing.singles.count);
    close_table();
}

TEST(a_put_keeps_index_keys_that_agree_with_the_fields) {
    open_table();
    store(JOB, "'Mail':{'S':'Ann@X.org'},'bystartpk':{'S':'MAIL#ann@x.org'},"
               "'Start':{'S':'2026-01-01T10:00:00.123456789Z'},'bystartsk':{'S':'AT#2026-01-01T10:00:00."
               "123456789Z'},"
               "'End':{'N':'1767261600'},'byendpk':{'S':'END#2026-01-01T10:00:00.5000000Z'}");
    th_job_t job = *RESULT(th_job, th_job_get_future(jobs, th_job_key(dyna_s("a")), NULL))->item;
    SUCCEEDS(th_job_put_future(jobs, &job, NULL));
    REQUIRE_STR(of_job("bystartpk"), "MAIL#ann@x.org");
    REQUIRE_STR(of_job("bystartsk"), "AT#2026-01-01T10:00:00.123456789Z");
    REQUIRE_STR(of_job("byendpk"), "END#2026-01-01T10:00:00.5000000Z");

    store(JOB, "'End':{'N':'1767261600'},'byendpk':{'S':'END#2026-01-01T10:00:01.0000000Z'}");
    job = *RESULT(th_job, th_job_get_future(jobs, th_job_key(dyna_s("a")), NULL))->item;
    SUCCEEDS(th_job_put_future(jobs, &job, NULL));
    REQUIRE_STR(of_job("byendpk"), "END#2026-01-01T10:00:00.0000000Z");
    close_table();
}

TEST(an_update_does_not_respell_an_index_key_from_its_attribute) {
    open_table();
    store(JOB, "'Worker':{'S':'" CAPITALS "'},'byworkerpk':{'S':'" SMALL "'},'Queue':{'S':'a'},"
               "'byworkersk':{'S':'QUEUE#a'}");
    update_job(TH_JOB_DO(th_job_set_queue(dyna_s("b"))), false);
    REQUIRE_STR(of_job("byworkerpk"), SMALL);
    REQUIRE_STR(of_job("byworkersk"), "QUEUE#b");

    store(JOB, "'Worker':{'S':'" SMALL "'}");
    update_job(TH_JOB_DO(th_job_set_queue(dyna_s("b"))), false);
    REQUIRE_STR(of_job("byworkerpk"), SMALL);

    store(JOB, "'Worker':{'NULL':true},'byworkerpk':{'S':'" SMALL "'}");
    update_job(TH_JOB_DO(th_job_set_queue(dyna_s("b"))), false);
    REQUIRE_STR(of_job("byworkerpk"), "");

    store(JOB, "'Queue':{'S':'a'}");
    update_job(TH_JOB_DO(th_job_set_queue(dyna_s("b"))), false);
    REQUIRE_STR(of_job("byworkerpk"), "");
    close_table();
}

TEST(an_upsert_takes_a_null_index_input_for_its_default) {
    open_table();
    store(JOB, "'Color':{'NULL':true}");
    update_job(TH_JOB_DO(th_job_remove_mail()), true);
    REQUIRE_STR(of_job("bycolorpk"), "COLOR#Red");
    close_table();
}

TEST(a_default_that_is_stored_as_text_is_compared_as_a_number) {
    open_table();
    store(JOB, "'Fee':{'NULL':true}");
    dyna_decimal_t fee = dyna_decimal(150, 2);
    th_job_delete_opts_t opts = {.condition = TH_JOB_ALL(th_job_fee_eq(fee), th_job_fee_in(&fee, 1))};
    SUCCEEDS(th_job_delete_future(jobs, th_job_key(dyna_s("a")), &opts));
    close_table();
}
