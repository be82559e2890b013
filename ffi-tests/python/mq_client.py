"""Uses IQR through a third-party MQ client. Usage: mq_client.py MODULE"""

import importlib
import sys

mq = importlib.import_module(sys.argv[1])
C = mq.CMQC


def reason_of(call):
    try:
        call()
    except mq.MQMIError as error:
        return error.reason
    return C.MQRC_NONE


def get(queue, options=0, md=None):
    return queue.get(None, md or mq.MD(), mq.GMO(Options=options))


manager = mq.connect("TEST")
assert manager.inquire(C.MQCA_Q_MGR_NAME).strip() in (b"TEST", "TEST")
access = C.MQOO_INPUT_SHARED | C.MQOO_OUTPUT | C.MQOO_BROWSE | C.MQOO_INQUIRE
queue = mq.Queue(manager, "ORDERS", access)
# Longer than the buffer that both clients try first, so they get it a second time.
long_one = b"x" * 100_000
first = mq.MD(Persistence=C.MQPER_PERSISTENT)
queue.put(b"first", first)
queue.put(long_one)
assert queue.inquire(C.MQIA_CURRENT_Q_DEPTH) == 2

assert get(queue, C.MQGMO_BROWSE_FIRST) == b"first"
assert get(queue, C.MQGMO_BROWSE_NEXT) == long_one
assert reason_of(lambda: get(queue, C.MQGMO_BROWSE_NEXT)) == C.MQRC_NO_MSG_AVAILABLE

assert get(queue, C.MQGMO_SYNCPOINT) == b"first"
queue.put(b"never", mq.MD(), mq.PMO(Options=C.MQPMO_SYNCPOINT))
manager.backout()
again = mq.MD()
assert get(queue, C.MQGMO_SYNCPOINT, again) == b"first"
assert (again.BackoutCount, again.MsgId) == (1, first.MsgId)
manager.commit()
assert get(queue) == long_one
assert reason_of(lambda: get(queue)) == C.MQRC_NO_MSG_AVAILABLE

model = mq.OD(ObjectName=b"SYSTEM.DEFAULT.MODEL.QUEUE", DynamicQName=b"REPLY.*")
replies = mq.Queue(manager, model, C.MQOO_INPUT_EXCLUSIVE)
manager.put1(model.ObjectName.strip(), b"reply")
assert get(replies) == b"reply"

assert reason_of(lambda: mq.Queue(manager, "NONE", access)) == C.MQRC_UNKNOWN_OBJECT_NAME
assert reason_of(lambda: mq.MessageHandle(manager)) == C.MQRC_FUNCTION_NOT_SUPPORTED
replies.close()
queue.close()
manager.disconnect()
print("done")
