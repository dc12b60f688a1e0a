package io.olc.model;

import java.math.BigDecimal;

/** Amounts of money are whole billionths of the currency, so that every sum is exact. */
public final class Money {
    public static final int DECIMALS = 9;

    private Money() {}

    public static BigDecimal decimal(long billionths) {
        BigDecimal amount = BigDecimal.valueOf(billionths, DECIMALS).stripTrailingZeros();
        return amount.scale() < 0 ? amount.setScale(0) : amount;
    }

    /** @throws ArithmeticException if it is not a whole number of billionths that fits */
    public static long billionths(BigDecimal amount) {
        return amount.scaleByPowerOfTen(DECIMALS).longValueExact();
    }
}
