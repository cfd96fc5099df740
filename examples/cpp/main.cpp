/* A lending library as a C++20 daemon: a coroutine for each request, on a loop of its own made of poll().
 *
 * It answers one UDP datagram with another, on the port that it prints:
 *     add AUTHOR TITLE    borrow AUTHOR TITLE READER    return AUTHOR TITLE    shelf AUTHOR
 * Any number of copies can serve one table, and the one that holds a lock also prints each loan. On SIGTERM
 * or SIGINT it finishes the requests that are under way, releases the lock and exits. */
#include "library.h"
#include "task.hpp"

#include <arpa/inet.h>
#include <csignal>
#include <dynaloop.hpp>
#include <err.h>
#include <iostream>
#include <poll.h>
#include <sstream>
#include <thread>
#include <unistd.h>

using dynaloop::call;
using namespace std::chrono_literals;

namespace {

constexpr dyna_call_opts_t in_time{.timeout_ms = dynaloop::ms(10s)};

struct Request {
    int socket;
    sockaddr_in from;
    std::string verb, author, title, reader;

    book_key_t key() const { return book_key(author, title); }

    void answer(std::string_view text) const {
        sendto(socket, text.data(), text.size(), 0, reinterpret_cast<const sockaddr *>(&from), sizeof from);
    }

    // `refusal` says what a failed condition means for this request.
    void answer(const dyna_error_t *error, std::string_view refusal = {}) const {
        if (!error) return answer("ok");
        if (error->code == DYNA_E_CONDITION_FAILED) return answer(refusal);
        if (error->code == DYNA_E_NOT_FOUND) return answer("no such book");
        answer(std::string("error: ") + error->message);
    }
};

// A coroutine takes its request by value, since it goes on after its caller has returned.

Task add(book_table_t books, Request request) {
    book_t book{.author = request.author, .title = request.title};
    auto added = co_await call<book_put_future>(books, book, {.call = in_time, .if_not_exists = true});
    request.answer(added->error, "known already");
}

auto on_the_shelf_or_overdue() {
    return !book_borrower_exists() || book_due_at_lt(dynaloop::timestamp(std::chrono::system_clock::now()));
}

Task borrow(book_table_t books, Request request) {
    auto due = dynaloop::timestamp(std::chrono::system_clock::now() + std::chrono::weeks(4));
    dynaloop::actions lend(book_set_borrower(request.reader), book_set_due_at(due));
    auto available = on_the_shelf_or_overdue();
    auto lent = co_await call<book_update_future>(books, request.key(),
                                                  {.call = in_time, .actions = lend, .condition = available});
    request.answer(lent->error, lent->current ? "lent to " + std::string(lent->current->borrower) : "lent");
}

Task take_back(book_table_t books, Request request) {
    dynaloop::actions shelve(book_remove_borrower(), book_remove_due_at());
    auto back = co_await call<book_update_future>(
        books, request.key(), {.call = in_time, .actions = shelve, .condition = book_borrower_exists()});
    request.answer(back->error, "not lent");
}

Task shelf(book_table_t books, Request request) {
    constexpr uint64_t most = 50; // so that the answer fits a datagram
    auto available = on_the_shelf_or_overdue();
    auto read = call<book_query_future>(
        books, book_pk(request.author),
        {.filter = available, .consistent = true, .take = most, .page_size = 20, .call = in_time});
    std::string titles = "shelf:";
    while (auto page = co_await read.next()) {
        if (page->error) co_return request.answer(page->error);
        for (const book_t &book : page) titles.append(" ").append(book.title);
    }
    request.answer(titles);
}

void receive(int socket, book_table_t books) {
    char datagram[1024];
    Request request{.socket = socket};
    socklen_t from_size = sizeof request.from;
    ssize_t size = recvfrom(socket, datagram, sizeof datagram, MSG_DONTWAIT | MSG_TRUNC,
                            reinterpret_cast<sockaddr *>(&request.from), &from_size);
    if (size < 0) return;
    if (size > ssize_t{sizeof datagram}) return request.answer("too long");
    std::istringstream(std::string(datagram, static_cast<size_t>(size))) >> request.verb >> request.author >>
        request.title >> request.reader;
    bool names_book = !request.title.empty();
    if (request.verb == "add" && names_book)
        add(books, std::move(request));
    else if (request.verb == "borrow" && !request.reader.empty())
        borrow(books, std::move(request));
    else if (request.verb == "return" && names_book)
        take_back(books, std::move(request));
    else if (request.verb == "shelf" && !request.author.empty())
        shelf(books, std::move(request));
    else
        request.answer("unknown request");
}

// Waits for the lock, and prints loans while it holds it. It ends on a stop, or on an error that it reports.
Task keep_journal(book_table_t books, std::stop_token stop, bool &failed) {
    auto report = [&failed](const dyna_error_t *error) {
        failed = error->code != DYNA_E_CANCELLED;
        if (failed) warnx("journal: %s", error->message);
    };
    for (;;) {
        dynaloop::lease lease =
            co_await call<dyna_lock_acquire_future>(books.base, "journal").cancel_on(stop);
        if (lease.error()) co_return report(lease.error());
        dyna_stream_opts_t opts{.from = DYNA_FROM_LATEST,
                                .poll_ms = dynaloop::ms(100ms),
                                .on_joined = [](void *) { std::cout << "keeping the journal" << std::endl; }};
        auto changes = call<book_read_changes_future>(books, opts).cancel_on(stop);
        for (;;) {
            auto page = co_await changes.next();
            if (page && page->error) co_return report(page->error);
            if (!page || !lease.held()) break;
            for (const book_change_t &change : page)
                if (change.after && change.after->borrower.ptr)
                    std::cout << change.after->borrower << " borrowed " << change.after->title << std::endl;
        }
    }
}

int listen_on_loopback() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    if (fd < 0 || bind(fd, generic, size) != 0 || getsockname(fd, generic, &size) != 0)
        err(1, "cannot listen");
    std::cout << "udp://127.0.0.1:" << ntohs(address.sin_port) << std::endl;
    return fd;
}

} // namespace

int main() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    dynaloop::loop loop;
    if (dyna_loop_new(dynaloop::out(loop)) != DYNA_OK) errx(1, "%s", dyna_last_error()->message);
    dynaloop::client client = dynaloop::make_client(dyna_loop_uv(loop.get()));
    if (!client) errx(1, "%s", dyna_last_error()->message);
    auto table = call<library_create_table_future>(
                     client.get(), nullptr,
                     {.if_not_exists = true, .wait = true, .stream = DYNA_VIEW_NEW_AND_OLD_IMAGES})
                     .get();
    if (table->error) errx(1, "%s", table->error->message);
    book_table_t books = book_table(client.get(), nullptr);
    int socket = listen_on_loopback();

    // The stop comes from another thread. It cancels the journal's call, which wakes the loop below.
    std::stop_source stop;
    std::jthread signal_waiter([&] {
        int number = 0;
        sigwait(&signals, &number);
        stop.request_stop();
    });

    bool failed = false;
    keep_journal(books, stop.get_token(), failed);
    while (Task::running) {
        bool serving = !stop.stop_requested() && !failed;
        pollfd watched[] = {{dyna_loop_fd(loop.get()), POLLIN, 0}, {serving ? socket : -1, POLLIN, 0}};
        poll(watched, 2, dyna_loop_timeout(loop.get()));
        if (watched[1].revents) receive(socket, books);
        dyna_loop_step(loop.get());
    }

    if (failed) kill(getpid(), SIGTERM); // ends the other thread's wait
    close(socket);
    // Unlike a close, a drain lets the lock's release through. It runs as the loop is destroyed.
    dyna_client_drain(client.release(), dynaloop::ms(5s), nullptr, nullptr);
    return failed;
}
