import java.io.File;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoResponse;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.util.Records;

/**
 * Usage: CREDENTIALS (LEVEL ADDRESS)... For each level, calls the server at the address with a ticket and with a token,
 * starts a server like it, and prints a line: who each call was taken for, and its own server's address.
 * A server names each queue as it is asked to, and adds the caller's name. It serves until its input ends.
 */
public class Protected {
  static class OnePassword extends SecretManager<RMDelegationTokenIdentifier> {
    protected byte[] createPassword(RMDelegationTokenIdentifier id) { return retrievePassword(id); }
    public byte[] retrievePassword(RMDelegationTokenIdentifier id) { return "password".getBytes(); }
    public RMDelegationTokenIdentifier createIdentifier() { return new RMDelegationTokenIdentifier(); }
  }

  static int serve(Configuration conf) {
    var protocol = ApplicationClientProtocol.class;
    var service = Proxy.newProxyInstance(protocol.getClassLoader(), new Class<?>[] {protocol}, (self, method, args) -> {
      var queue = Records.newRecord(QueueInfo.class);
      queue.setQueueName(((GetQueueInfoRequest) args[0]).getQueueName() + UserGroupInformation.getCurrentUser().getShortUserName());
      return GetQueueInfoResponse.newInstance(queue);
    });
    var server = YarnRPC.create(conf).getServer(protocol, service, new InetSocketAddress("127.0.0.1", 0), conf, new OnePassword(), 1);
    server.start();
    return server.getPort();
  }

  static String call(UserGroupInformation user, String address, Configuration conf) throws Exception {
    return user.doAs((PrivilegedExceptionAction<String>) () -> {
      var server = (ApplicationClientProtocol) YarnRPC.create(conf).getProxy(ApplicationClientProtocol.class, NetUtils.createSocketAddr(address), conf);
      String caller = null;
      for (int size : new int[] {65_000, 1_000_000, 0}) {
        var name = "q".repeat(size);
        caller = server.getQueueInfo(GetQueueInfoRequest.newInstance(name, false, false, false)).getQueueInfo().getQueueName().replace(name, "");
      }
      return caller;
    });
  }

  public static void main(String[] args) throws Exception {
    var base = new YarnConfiguration();
    var daemon = UserGroupInformation.loginUserFromKeytabAndReturnUGI("rm/localhost", base.get("yarn.resourcemanager.keytab"));
    var holder = UserGroupInformation.createRemoteUser("ann");
    holder.addCredentials(Credentials.readTokenStorageFile(new File(args[0]), base));
    var user = UserGroupInformation.getLoginUser();
    UserGroupInformation.setLoginUser(daemon);
    for (int i = 1; i < args.length; i += 2) {
      var conf = new Configuration(base);
      conf.set("hadoop.rpc.protection", args[i]);
      System.out.println(call(user, args[i + 1], conf) + " " + call(holder, args[i + 1], conf) + " localhost:" + serve(conf));
    }
    System.out.close();
    System.in.read();
    System.exit(0);
  }
}
