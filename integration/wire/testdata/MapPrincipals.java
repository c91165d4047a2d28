import org.apache.hadoop.security.authentication.util.KerberosName;

/** Takes arguments in threes: a mechanism, rules and a principal. Prints the user of each, or "refused". */
public class MapPrincipals {
  public static void main(String[] args) {
    for (int i = 0; i < args.length; i += 3) {
      try {
        KerberosName.setRuleMechanism(args[i]);
        KerberosName.setRules(args[i + 1]);
        System.out.println(new KerberosName(args[i + 2]).getShortName());
      } catch (Exception e) {
        System.out.println("refused");
      }
    }
  }
}
