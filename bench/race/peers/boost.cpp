// Boost.Interprocess's message_queue, waiting on its own conditions or polling.
#include <boost/interprocess/ipc/message_queue.hpp>
#include <memory>
#include <sched.h>
#include <string>
#include <unistd.h>

extern "C" {
#include "peer.h"
}

namespace {

using boost::interprocess::message_queue;

std::unique_ptr<message_queue> queues[CHANNELS];
message_queue *out, *in;
size_t longest;

// The forked sides inherit the mappings, so the names can go at once.
long create(const course *course)
{
    const std::string name = "iqr-race-" + std::to_string(getpid());
    longest = course->message_bytes;
    for (auto &queue : queues) {
        queue = std::make_unique<message_queue>(boost::interprocess::create_only, name.c_str(),
                                                course->depth, longest);
        message_queue::remove(name.c_str());
    }
    return course->depth;
}

void destroy()
{
    for (auto &queue : queues)
        queue.reset();
}

void open_reader(int channel)
{
    in = queues[channel].get();
}

void open_writer(int channel)
{
    out = queues[channel].get();
}

template <bool polls> void send(const void *body, size_t bytes)
{
    if (!polls)
        return out->send(body, bytes, 0);
    while (!out->try_send(body, bytes, 0))
        sched_yield();
}

template <bool polls> const void *receive(size_t *bytes)
{
    unsigned priority;
    if (!polls)
        in->receive(inbox, longest, *bytes, priority);
    while (polls && !in->try_receive(inbox, longest, *bytes, priority))
        sched_yield();
    return inbox;
}

template <bool polls> constexpr peer boost_peer(const char *name)
{
    return {name,        create,         destroy, open_reader, open_writer,
            send<polls>, receive<polls>, nullptr, nullptr,     nullptr,     nullptr};
}

} // namespace

const peer peer_boost = boost_peer<false>("Boost");
const peer peer_boost_polling = boost_peer<true>("Boost, polling");
