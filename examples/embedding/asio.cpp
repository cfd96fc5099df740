/* A client inside Boost.Asio: a wait for the descriptor, and a timer that cuts it short. */
#include "work.h"

#include <utility> // Boost 1.74 uses std::exchange without including this

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

namespace asio = boost::asio;
using boost::system::error_code;

namespace {

class Stepper {
  public:
    Stepper(asio::io_context &io, dyna_loop_t *loop)
        : loop_(loop), descriptor_(io, dyna_loop_fd(loop)), timer_(io) {
        wait();
    }
    ~Stepper() { descriptor_.release(); } // or Asio would close it

  private:
    void wait() {
        descriptor_.async_wait(asio::posix::descriptor_base::wait_read, [this](error_code) {
            timer_.cancel();
            dyna_loop_step(loop_);
            if (!work_done()) wait();
        });
        int timeout_ms = dyna_loop_timeout(loop_);
        if (timeout_ms < 0) return;
        timer_.expires_after(std::chrono::milliseconds(timeout_ms));
        timer_.async_wait([this](error_code cancelled) {
            if (!cancelled) descriptor_.cancel();
        });
    }

    dyna_loop_t *loop_;
    asio::posix::stream_descriptor descriptor_;
    asio::steady_timer timer_;
};

} // namespace

int main() { // NOLINT(bugprone-exception-escape)
    {
        asio::io_context io;
        Stepper stepper(io, work_start());
        // This timer stands for the application's own work.
        asio::steady_timer timer(io, std::chrono::milliseconds(WORK_MS));
        timer.async_wait([](error_code) { work_stop(); });
        io.run();
    }
    work_free();
}
