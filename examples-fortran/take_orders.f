C     Shows each message on the queue ORDERS, and acknowledges it once
C     the operator has pressed Enter. Until then it stays on the queue.
      PROGRAM TAKE_ORDERS
      IMPLICIT NONE
      INCLUDE 'IQR$LIB:HUB_FOR(IQR)'
      RECORD /HBKDEF/ HUB
      RECORD /HDRDEF/ HDR
      CHARACTER*(HDR$K_SIZ + 8192) BUF
      INTEGER*4 QIDX, STATUS

      STATUS = IQR_ATTACH_H(HUB)
      IF (BTEST(STATUS, 0))
     &  STATUS = IQR_CONNECT_READ(HUB, 'ORDERS', %VAL(0), QIDX)
      DO WHILE (BTEST(STATUS, 0))
        STATUS = IQR_READ_Q(HUB, 'ORDERS', BUF, QIDX)
        IF (.NOT. BTEST(STATUS, 0)) EXIT
        HDR = TRANSFER(BUF, HDR)
        WRITE (6, '(A, I0, 2A)') 'order ', HDR.HDR$W_QSEQ, ': ',
     &    BUF(HDR$K_SIZ + 1 : HDR$K_SIZ + HDR.HDR$W_LEN)
        FLUSH (6)
        READ (5, *)
        STATUS = IQR_ACK_READ(HUB, 'ORDERS', QIDX)
      END DO

      IF (STATUS .NE. QUE_NOMESS) THEN
        STATUS = IQR_GET_TEXT(%VAL(STATUS), BUF)
        WRITE (0, '(A)') TRIM(BUF)
        STOP 1
      END IF
      END
