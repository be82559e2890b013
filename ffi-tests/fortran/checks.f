C     What the Fortran tests share. A failed check stops the program.
      SUBROUTINE TRUE(FACT)
      LOGICAL FACT
      INTEGER CHECKS
      DATA CHECKS /0/
      CHECKS = CHECKS + 1
      IF (FACT) RETURN
      WRITE (0, *) 'Check', CHECKS, 'failed'
      ERROR STOP
      END

      SUBROUTINE IS(WANTED, STATUS)
      INCLUDE 'iqr.inc'
      INTEGER*4 WANTED, STATUS
      CHARACTER*200 TEXT
      IF (STATUS .NE. WANTED) THEN
        IF (BTEST(IQR_GET_TEXT(STATUS, TEXT), 0)) WRITE (0, *) TEXT
        IF (BTEST(IQR_GET_DETAIL(TEXT), 0)) WRITE (0, *) TEXT
      END IF
      CALL TRUE(STATUS .EQ. WANTED)
      END

      SUBROUTINE OK(STATUS)
      INCLUDE 'iqrdef.inc'
      INTEGER*4 STATUS
      CALL IS(QUE_SUCCESS, STATUS)
      END
