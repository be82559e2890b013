C     The forms of argument that the interfaces tell apart. Built with
C     -no-pie, -fno-automatic and -fpack-derived.
      PROGRAM FORMS
      INCLUDE 'iqr$lib:hub_for(iqr)'
      STRUCTURE /SHORT/
        INTEGER*2 LENGTH
        BYTE TYPE, CLASS
        INTEGER*4 ADDRESS
      END STRUCTURE
      STRUCTURE /READING/
        RECORD /HDRDEF/ HDR
        INTEGER*4 VALUES(3)
      END STRUCTURE
      RECORD /SHORT/ SHORT
      RECORD /READING/ GOT
      INTEGER*4 HUB(2), OTHER(2), VALUES(3), PAIR(2), RX, WX, NOW(2)
      INTEGER*8 USUAL(2)
      CHARACTER*4 LINES(3)
      CHARACTER*70000 LARGE
      DATA VALUES /7, 8, 9/, LINES /'abcd', 'efgh', 'ijkl'/

      CALL OK(IQR_ATTACH_H(HUB))
      CALL OK(IQR_ATTACH_H(OTHER, %VAL(0), %VAL(3)))
      CALL OK(IQR_DISCONNECT_H(OTHER))
      CALL OK(IQR_ATTACH_H(OTHER, 'test'))
      CALL IS(QUE_ADDED, IQR_ADD_MESSAGE_Q(HUB, 'Q', 0, 0,
     1  MQD_M_ACKREAD, 100000))
      CALL OK(IQR_CONNECT_READ(HUB, 'Q', EFN$C_ENF, RX))
      CALL OK(IQR_CONNECT_WRITE(HUB, 'Q', WX))

      PAIR(1) = 12
      PAIR(2) = INT(LOC(VALUES))
      USUAL(1) = 12
      USUAL(2) = %LOC(VALUES)
      SHORT.LENGTH = INT2(SIZEOF(GOT))
      SHORT.ADDRESS = INT(LOC(GOT))
      CALL OK(IQR_WRITE_Q(HUB, 'Q', PAIR, WX))
      CALL OK(IQR_WRITE_Q(HUB, 'Q', PAIR(1), WX))
      CALL OK(IQR_WRITE_Q(HUB, 'Q', USUAL, WX))
      CALL OK(IQR_WRITE_Q(HUB, 'Q', IQR_DESCR(VALUES), WX))
      DO I = 1, 4
        GOT.VALUES(3) = 0
        IF (I .LE. 2) CALL OK(IQR_READ_Q(HUB, 'Q', SHORT, RX))
        IF (I .GT. 2) CALL OK(IQR_READ_Q(HUB, 'Q', IQR_DESCR(GOT), RX))
        CALL TRUE(GOT.HDR.HDR$W_LEN .EQ. 12 .AND. GOT.VALUES(3) .EQ. 9)
      END DO
      CALL OK(IQR_TIME(HUB, NOW))
      CALL TRUE(ABS(NOW(2) - GOT.HDR.HDR$Q_ONQT(2)) .LE. 1)

      CALL OK(IQR_WRITE_Q(HUB, 'Q', LINES, WX))
      CALL OK(IQR_READ_Q(HUB, 'Q', LARGE, RX))
      CALL TRUE(LARGE(35:46) .EQ. 'abcdefghijkl')

      CALL IS(QUE_INVDESC, IQR_WRITE_Q(HUB, 'Q', LINES(1:3:2), WX))
      CALL IS(QUE_INVDESC, IQR_WRITE_Q(HUB, 'Q', GOT, WX))
      CALL IS(QUE_INVARG, IQR_WRITE_Q(HUB, 'Q', 'text', 1.5))
      PAIR(2) = -4096
      CALL IS(QUE_INVDESC, IQR_WRITE_Q(HUB, 'Q', PAIR, WX))
      CALL IS(QUE_NOMESS, IQR_READ_Q(HUB, 'Q', LARGE, RX))
      CALL HEADER
      END

      SUBROUTINE HEADER
cdec$ options/align=(record=packed)
      INCLUDE 'QUEUE.TLB(HDRDEF)'
cdec$ end options
      RECORD /HDRDEF/ HDR
      CALL TRUE(LOC(HDR.HDR$Q_ONQT) - LOC(HDR) .EQ. 22)
      CALL TRUE(KIND(HDR.HDR$Q_ONQT) .EQ. 4 .AND. SIZEOF(HDR) .EQ. 34)
      END
