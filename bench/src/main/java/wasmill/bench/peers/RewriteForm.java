package wasmill.bench.peers;

import java.util.function.UnaryOperator;

/** The two ordinary ways to rewrite an order with Jackson. Tuning picks the faster. */
public enum RewriteForm {
  STREAMING,
  BINDING;

  UnaryOperator<byte[]> create() {
    return this == STREAMING ? new StreamingRewrite() : BindingRewrite::apply;
  }

  static String mask(String email) {
    return email.substring(0, email.offsetByCodePoints(0, 1))
        + "***"
        + email.substring(email.lastIndexOf('@'));
  }
}
